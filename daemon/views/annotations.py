"""What `annotations` shows, and the user's words beside a story or a group."""

import sys
from typing import TYPE_CHECKING

from rich.table import Column
from rich.text import Text

from ...runtime.terminal import printable
from .formatting import minute, new_table, print_json, print_parts, shortened

if TYPE_CHECKING:
    from ...queries.annotations import AnnotationRow
    from ...queries.groups.rows import GroupRow
    from ...queries.stories.rows import StoryRow

_DONE = {"hide": "Hidden", "join": "Joined with another story", "take out": "Taken out of its story"}


def print_annotations(rows: list["AnnotationRow"], *, as_json: bool = False) -> None:
    if not rows:
        print("There are no annotations. `credstream annotate` makes one.", file=sys.stderr)
    elif as_json:
        for row in rows:
            print_json(row)
    else:
        table = new_table(
            Column("id, time", no_wrap=True), Column("what you did, and to what", overflow="fold")
        )
        for row in rows:
            done = _DONE.get(row.action) or f"{row.action.title()}: {printable(row.text or '')}"
            if row.joined_text:
                done += f", which says “{shortened(' '.join(row.joined_text.split()), 120)}”"
            about = f"{row.subject_id} {shortened(' '.join((row.about or '').split()), 120)}"
            table.add_row(
                Text.assemble(row.annotation_id, (f"\n{minute(row.made_at)}", "dim")),
                Text.assemble(
                    (done, "magenta"),
                    " (replaced)" if row.is_replaced else "",
                    "\n",
                    (about if row.subject_id else f"Its {row.kind} is not in the store now.", "dim"),
                ),
            )
        print_parts([table])


def own_words(row: "StoryRow | GroupRow", limit: int | None = None) -> list[Text]:
    """A line for each thing that the user has said, marked as theirs. `limit` shortens the note."""
    note = row.user_note and " ".join(row.user_note.split())
    said = {
        "Your title": getattr(row, "user_title", None),
        "Your verdict": row.user_verdict,
        "Your note": shortened(note, limit) if note and limit else note,
        "Hidden": "you have left it out of lists and notices" if row.is_hidden else None,
    }
    return [Text(f"{name}: {printable(text)}", "magenta") for name, text in said.items() if text]
