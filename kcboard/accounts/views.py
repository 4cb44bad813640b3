from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import views as auth
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.contrib.messages.views import SuccessMessageMixin
from django.core.exceptions import ValidationError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse_lazy
from django.utils.decorators import method_decorator
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods, require_POST

from kcboard.accounts import attempts
from kcboard.accounts.forms import ChangePasswordForm, ResetForm, TokenForm
from kcboard.serving.address import site_url
from registry import credentials


@never_cache
@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    tokens = credentials.tokens_of(user)
    tokens_made, secret = request.session.get("tokens_made", 0), ""
    form = TokenForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        name = form.cleaned_data["name"]
        if tokens.filter(name=name).exists():
            form.add_error("name", "You already have a token with this name.")
        elif request.POST.get("tokens_made") not in (None, str(tokens_made)):
            # As when the browser sends an old form again, perhaps after its token was revoked.
            form.add_error(
                None, "This form was out of date, so no token was made. To make one, send it again."
            )
        else:
            # Shown in this answer, not after a redirect, so that no session ever stores it.
            form, secret = TokenForm(), credentials.issue(user, credentials.Kind.API_TOKEN, name)
            request.session["tokens_made"] = tokens_made = tokens_made + 1
    context = {"form": form, "secret": secret, "tokens": tokens, "tokens_made": tokens_made}
    return render(request, "accounts/account.html", context)


@require_POST
def revoke_token(request: HttpRequest, pk: int) -> HttpResponse:
    get_object_or_404(credentials.tokens_of(cast(User, request.user)), pk=pk).delete()
    messages.success(request, "The token is revoked.")
    return redirect("account")


class ChangePassword(SuccessMessageMixin, auth.PasswordChangeView):
    template_name = "accounts/password.html"
    form_class = ChangePasswordForm
    title = "Change your password"
    success_url = reverse_lazy("account")
    success_message = "Your password is changed, and your other browsers are signed out."

    def get_form_kwargs(self) -> dict[str, Any]:
        if not cast(User, self.request.user).has_usable_password():
            raise Http404
        return super().get_form_kwargs() | {"request": self.request}


class SetPassword(auth.PasswordResetConfirmView):
    template_name = "accounts/password.html"
    title = "Choose a password"
    post_reset_login = True
    success_url = reverse_lazy("dataset-list")

    def form_valid(self, form: Any) -> HttpResponse:
        attempts.forgive(form.user.get_username())
        response = super().form_valid(form)
        messages.success(self.request, f"Your password is set. Your username is {form.user}.")
        return response


@method_decorator(login_not_required, name="dispatch")
class ResetPassword(SuccessMessageMixin, auth.PasswordResetView):
    template_name = "accounts/reset.html"
    form_class = ResetForm
    email_template_name = "accounts/reset_email.txt"
    subject_template_name = "accounts/reset_subject.txt"
    success_url = reverse_lazy("sign-in")
    success_message = "If an account has that address, a link is on its way to it."

    def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
        if not settings.SENDS_EMAIL:
            raise Http404
        return super().dispatch(request, *args, **kwargs)

    def form_valid(self, form: Any) -> HttpResponse:
        try:
            attempts.count(self.request, "e-mail", form.cleaned_data["email"])
        except ValidationError as error:
            form.add_error(None, error)
            return self.form_invalid(form)
        # The link's address is ours to choose, not the visitor's through the Host header.
        self.extra_email_context = {"site_url": site_url()}
        return super().form_valid(form)
