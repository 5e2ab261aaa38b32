"""Posts per second and peak memory of a whole `replay`, beside the peers, on the real archives."""

import argparse
import json
import statistics
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

from deploy.services.install import large_english_model

from .inputs import churning, real_archives
from .measuring import back_ends, heading, measure, show
from .peers import twitwi_rate, usual_stack_rate


def alone(function, *arguments):
    """In a process of its own, which takes TensorFlow's threads and memory with it."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--churning", action="store_true", help="Many languages, retweets and deletes.")
    options = parser.parse_args()
    rounds, archives = options.rounds, churning() if options.churning else real_archives()
    with back_ends() as (embedded, deployed):
        usual = alone(usual_stack_rate, real_archives(), deployed.new_store(), large_english_model())
        peer_rates, runs = [], {embedded.name: [], deployed.name: []}
        for _ in range(rounds):
            peer_rates.append(alone(twitwi_rate, archives))
            for each in embedded, deployed:
                runs[each.name].append(
                    measure(["replay", *archives, "--json", *each.options(each.new_store())])
                )

    peer, posts = statistics.median(peer_rates), json.loads(runs[embedded.name][0].output)["read"]
    heading(
        f"{posts:,} posts, median of {rounds}", "Posts/s", "Range", "x twitwi", "x usual stack", "Peak MB"
    )
    rates = {name: [posts / run.seconds for run in measured] for name, measured in runs.items()}
    for name, each in (rates | {"twitwi": peer_rates, "usual stack": [usual]}).items():
        rate, memory = (
            statistics.median(each),
            max((run.peak_megabytes for run in runs.get(name, ())), default=""),
        )
        show(
            name,
            rate,
            f"{min(each):,.0f}-{max(each):,.0f}",
            f"{rate / peer:.2f}",
            f"{rate / usual:.1f}",
            memory,
        )


if __name__ == "__main__":
    main()
