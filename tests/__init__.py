"""The test suite. Its folders mirror the source tree, and `chaos/` injects faults into whole deployments.

Every test runs in an empty working folder. `conftest.py` has the shared fixtures, `support/` the code that
drives the product, and `made_up/` the data.

| To test                               | Use                                                               |
|---------------------------------------|-------------------------------------------------------------------|
| Ingest, a follower or a query         | `support.pipeline.Pipeline` on the `store` or `tmp_store` fixture |
| Stories or groups                     | `support.pipeline.StoryPipeline`, or the `grouping` fixture       |
| A command that only reads             | The `command` and `rows` fixtures, which run in this process      |
| A command's process, signals or pipes | `support.commands`                                                |
| The HTTP API, or a page               | The `serve` fixture, with `page` and `support.browser`            |
| A file format                         | The `read` fixture of `sources/`, with `made_up.archives`         |
| A live source                         | The `harness` fixture of `sources/`, with `made_up.streams`       |
| The equations                         | `support.oracle.Oracle`, an independent implementation            |
| That a deletion left nothing          | `support.raw_store.everything_at`                                 |
| An upgrade                            | `support.releases.Release`                                        |
| Anything on another thread or process | `support.waiting.eventually`, never a fixed sleep                 |

`make quick` leaves out the tests that `support/markers.py` finds to need a server, a browser or the shared
data, and those marked `slow`. Mark a test `slow` if it starts the pipeline's processes, trains a network or
otherwise takes more than about half a second in all its cases.
"""

from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
