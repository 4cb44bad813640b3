from django.core.files.base import ContentFile

from evaluation.external.service import add_analysis, download_observations


def add_coin_flips(dataset, scheme="student"):
    """An external analysis that predicts one half for every row."""
    dataset.refresh_from_db()
    heading, *rows = download_observations(dataset).getvalue().decode().splitlines()
    lines = [f"{heading},held_out_{scheme}", *(f"{row},0.5" for row in rows)]
    return add_analysis(dataset, ContentFile("\n".join(lines).encode(), "coin.csv"), name="Coin")
