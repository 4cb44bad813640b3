import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("jobs", "0001_initial"),
        ("registry", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="EloStudy",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "settings",
                    models.JSONField(
                        help_text="`EloSettings` as requested. The summary has them as resolved."
                    ),
                ),
                (
                    "kc_model_ids",
                    models.JSONField(default=dict, help_text="By the names in `settings`, which may change."),
                ),
                ("summary", models.JSONField(help_text="Null until the job is done.", null=True)),
                ("difficulties_file", models.FileField(blank=True, upload_to="")),
                ("skills_file", models.FileField(blank=True, upload_to="")),
                (
                    "version",
                    models.CharField(blank=True, help_text="Of the KCBoard that computed it.", max_length=50),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s_set",
                        to="registry.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="%(class)s", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ExternalAnalysis",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("statistical_model", models.CharField(max_length=20)),
                ("kcs", models.PositiveIntegerField(null=True)),
                ("observations", models.PositiveBigIntegerField()),
                ("students", models.PositiveIntegerField()),
                ("parameters", models.PositiveBigIntegerField(null=True)),
                ("log_likelihood", models.FloatField(null=True)),
                ("plain_log_likelihood", models.FloatField(null=True)),
                ("aic", models.FloatField(null=True)),
                ("bic", models.FloatField(null=True)),
                ("aicc", models.FloatField(null=True)),
                ("rmse_student", models.FloatField(null=True)),
                ("rmse_item", models.FloatField(null=True)),
                ("rmse_unstratified", models.FloatField(null=True)),
                ("rmse_student_step", models.FloatField(null=True)),
                ("auc_student", models.FloatField(null=True)),
                ("auc_item", models.FloatField(null=True)),
                ("auc_unstratified", models.FloatField(null=True)),
                ("auc_student_step", models.FloatField(null=True)),
                ("log_loss_student", models.FloatField(null=True)),
                ("log_loss_item", models.FloatField(null=True)),
                ("log_loss_unstratified", models.FloatField(null=True)),
                ("log_loss_student_step", models.FloatField(null=True)),
                ("trained_student", models.PositiveBigIntegerField(null=True)),
                ("trained_item", models.PositiveBigIntegerField(null=True)),
                ("trained_unstratified", models.PositiveBigIntegerField(null=True)),
                ("trained_student_step", models.PositiveBigIntegerField(null=True)),
                ("rows_without_kc", models.PositiveBigIntegerField()),
                ("converged", models.BooleanField()),
                ("seed", models.BigIntegerField(help_text="Deals the folds.")),
                (
                    "fingerprint",
                    models.CharField(help_text="Equal for models that cover the same rows.", max_length=64),
                ),
                (
                    "notes",
                    models.JSONField(help_text="By field: why a figure is absent, or what to know about it."),
                ),
                (
                    "version",
                    models.CharField(
                        help_text="The version of KCBoard that computed the figures.", max_length=50
                    ),
                ),
                ("estimates_file", models.FileField(upload_to="")),
                (
                    "comparisons",
                    models.JSONField(
                        default=dict,
                        help_text="By board and scheme: the best's estimates file, then the `Difference` from it, if any.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("name", models.CharField(max_length=255)),
                ("description", models.TextField(blank=True, max_length=10000)),
                ("author", models.CharField(blank=True, max_length=255)),
                ("file", models.FileField(upload_to="")),
                ("file_name", models.CharField(max_length=255)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="external_analyses",
                        to="registry.dataset",
                    ),
                ),
                (
                    "kc_model",
                    models.ForeignKey(
                        help_text="The KC model whose rows it covers. Null for all graded rows, or once that is deleted.",
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="registry.kcmodel",
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Search",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "settings",
                    models.JSONField(help_text="`SearchSettings`, with the start and the factors named."),
                ),
                (
                    "kc_model_ids",
                    models.JSONField(default=dict, help_text="By the names in `settings`, which may change."),
                ),
                ("stop_requested", models.BooleanField(default=False)),
                (
                    "best_so_far",
                    models.JSONField(help_text="The leading model's figures, while the job runs.", null=True),
                ),
                ("summary", models.JSONField(help_text="Null until the job is done.", null=True)),
                (
                    "start_file",
                    models.FileField(
                        blank=True, help_text="The starting model, which the moves apply to.", upload_to=""
                    ),
                ),
                (
                    "version",
                    models.CharField(blank=True, help_text="Of the KCBoard that computed it.", max_length=50),
                ),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s_set",
                        to="registry.dataset",
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="%(class)s", to="jobs.job"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Fit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("statistical_model", models.CharField(max_length=20)),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="fit", to="jobs.job"
                    ),
                ),
                (
                    "kc_model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="fits",
                        to="registry.kcmodel",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("kc_model", "statistical_model"), name="one_fit_each")
                ],
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("statistical_model", models.CharField(max_length=20)),
                ("kcs", models.PositiveIntegerField(null=True)),
                ("observations", models.PositiveBigIntegerField()),
                ("students", models.PositiveIntegerField()),
                ("parameters", models.PositiveBigIntegerField(null=True)),
                ("log_likelihood", models.FloatField(null=True)),
                ("plain_log_likelihood", models.FloatField(null=True)),
                ("aic", models.FloatField(null=True)),
                ("bic", models.FloatField(null=True)),
                ("aicc", models.FloatField(null=True)),
                ("rmse_student", models.FloatField(null=True)),
                ("rmse_item", models.FloatField(null=True)),
                ("rmse_unstratified", models.FloatField(null=True)),
                ("rmse_student_step", models.FloatField(null=True)),
                ("auc_student", models.FloatField(null=True)),
                ("auc_item", models.FloatField(null=True)),
                ("auc_unstratified", models.FloatField(null=True)),
                ("auc_student_step", models.FloatField(null=True)),
                ("log_loss_student", models.FloatField(null=True)),
                ("log_loss_item", models.FloatField(null=True)),
                ("log_loss_unstratified", models.FloatField(null=True)),
                ("log_loss_student_step", models.FloatField(null=True)),
                ("trained_student", models.PositiveBigIntegerField(null=True)),
                ("trained_item", models.PositiveBigIntegerField(null=True)),
                ("trained_unstratified", models.PositiveBigIntegerField(null=True)),
                ("trained_student_step", models.PositiveBigIntegerField(null=True)),
                ("rows_without_kc", models.PositiveBigIntegerField()),
                ("converged", models.BooleanField()),
                ("seed", models.BigIntegerField(help_text="Deals the folds.")),
                (
                    "fingerprint",
                    models.CharField(help_text="Equal for models that cover the same rows.", max_length=64),
                ),
                (
                    "notes",
                    models.JSONField(help_text="By field: why a figure is absent, or what to know about it."),
                ),
                (
                    "version",
                    models.CharField(
                        help_text="The version of KCBoard that computed the figures.", max_length=50
                    ),
                ),
                ("estimates_file", models.FileField(upload_to="")),
                (
                    "comparisons",
                    models.JSONField(
                        default=dict,
                        help_text="By board and scheme: the best's estimates file, then the `Difference` from it, if any.",
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "kc_model",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="registry.kcmodel",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("kc_model", "statistical_model"), name="one_result_each")
                ],
            },
        ),
        migrations.CreateModel(
            name="SharedRefit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "figures",
                    models.JSONField(help_text="Each model's `FIGURES`, once the job is done.", null=True),
                ),
                ("first_estimates_file", models.FileField(blank=True, upload_to="")),
                ("second_estimates_file", models.FileField(blank=True, upload_to="")),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)s_set",
                        to="registry.dataset",
                    ),
                ),
                (
                    "first",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="registry.kcmodel"
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT, related_name="%(class)s", to="jobs.job"
                    ),
                ),
                (
                    "second",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="registry.kcmodel"
                    ),
                ),
            ],
            options={
                "ordering": ["-pk"],
                "abstract": False,
                "constraints": [
                    models.UniqueConstraint(fields=("first", "second"), name="one_refit_for_a_pair")
                ],
            },
        ),
        migrations.CreateModel(
            name="WantedBoard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("statistical_model", models.CharField(max_length=20)),
                (
                    "dataset",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="wanted_boards",
                        to="registry.dataset",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("dataset", "statistical_model"), name="one_board_each")
                ],
            },
        ),
    ]
