import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0005_runs"),
        ("registry", "0008_versions"),
    ]

    operations = [
        migrations.AlterField(
            model_name="analysis",
            name="dataset",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="all_analyses",
                to="registry.dataset",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="dataset",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="all_runs", to="registry.dataset"
            ),
        ),
    ]
