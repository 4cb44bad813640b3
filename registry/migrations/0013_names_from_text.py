from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("registry", "0012_submissions"),
    ]

    operations = [
        migrations.AddField(
            model_name="kcmodel",
            name="quotes_text",
            field=models.BooleanField(
                default=False,
                help_text="Whether its KCs' names may be words of the text, which the public cannot see.",
            ),
        ),
    ]
