"""The `kcboard` command. Importing it loads neither Django nor Celery."""

import typer

from kcboard.cli.elo import elo as elo_command
from kcboard.cli.evaluate import evaluate as evaluate_command
from kcboard.cli.search import search as search_command
from kcboard.cli.server import backup, restore, serve, token, user
from kcboard.status.health_command import health

app = typer.Typer(
    help="A registry and leaderboard for knowledge-component models.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(serve)
app.command()(health)
app.command()(token)
app.add_typer(user, name="user")
app.command()(backup)
app.command()(restore)
app.command()(evaluate_command)
app.command()(elo_command)
app.command()(search_command)
