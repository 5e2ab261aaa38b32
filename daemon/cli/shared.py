"""Options that several commands take."""

from .options import option

store_option = option(
    "--store",
    default="credstream.db",
    metavar="FILE|URL",
    help="A SQLite file, or mongodb://HOST/DATABASE.",
)
