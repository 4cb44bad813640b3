from typing import Any

from django import forms
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, PasswordResetForm
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.http import HttpRequest
from django.template.loader import render_to_string

from kcboard.accounts import attempts
from kcboard.accounts.mail import send_reset_email
from registry.credentials import account_named
from registry.models import Credential


class SignInForm(AuthenticationForm):
    error_messages = AuthenticationForm.error_messages | {
        "invalid_login": "The username or the password is wrong."
    }

    def clean_username(self) -> str:
        name = self.cleaned_data["username"]
        user = account_named(name)
        return user.username if user else name

    def clean(self) -> dict[str, Any]:
        if self.errors:  # Return early, or an attempt that checked no password would count as a success.
            return self.cleaned_data
        assert self.request is not None
        with attempts.guessing(self.request, self.cleaned_data["username"]):
            return super().clean()


class ChangePasswordForm(PasswordChangeForm):
    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_old_password(self) -> str:
        with attempts.guessing(self.request, self.user.get_username()):
            return super().clean_old_password()


class ResetForm(PasswordResetForm):
    def get_users(self, email: str) -> Any:
        """Unlike Django's, this includes someone whose first link has expired."""
        return User.objects.filter(email__iexact=email, is_active=True)

    def send_mail(
        self,
        subject_template_name: str,
        email_template_name: str,
        context: dict[str, Any],
        from_email: str | None,
        to_email: str,
        html_email_template_name: str | None = None,
    ) -> None:
        subject = render_to_string(subject_template_name, context).strip()
        message = EmailMessage(
            subject, render_to_string(email_template_name, context), from_email, [to_email]
        )
        send_reset_email(message, account_id=context["user"].pk, token=context["token"])


class TokenForm(forms.ModelForm):
    class Meta:
        model = Credential
        fields = ["name"]
        help_texts = {"name": "What the token is for, such as “Analysis notebook”."}

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.fields["name"].required = True
