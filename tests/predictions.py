from django.core.files.base import ContentFile

from evaluation import external


def add_coin_flips(dataset):
    """An external analysis that predicts 0.5 for every observation."""
    _, *rows = b"".join(external.download_observations(dataset)).splitlines()
    lines = [b"observation,held_out_student", *(row.split(b",")[0] + b",0.5" for row in rows)]
    return external.add_analysis(dataset, ContentFile(b"\n".join(lines), "coin.csv"), name="Coin")
