"""The command tree."""

from . import clicks, general, links, ratings, serving, stream, trust
from .options import command_group

app = command_group("Predict trust, links, rare events and ratings when labels are scarce.")
app.add_typer(trust.app, name="trust")
app.add_typer(ratings.app, name="ratings")
app.add_typer(clicks.app, name="clicks")
app.add_typer(links.app, name="links")
app.add_typer(stream.app, name="stream")
for commands in (general.app, serving.app):
    app.add_typer(commands)
