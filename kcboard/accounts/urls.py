from django.urls import path

from kcboard.accounts import views

urlpatterns = [
    path("", views.account, name="account"),
    path("tokens/<int:pk>/revoke/", views.revoke_token, name="token-revoke"),
    path("password/", views.ChangePassword.as_view(), name="password-change"),
    path("reset/", views.ResetPassword.as_view(), name="password-reset"),
    path("reset/<uidb64>/<token>/", views.SetPassword.as_view(), name="password-set"),
]
