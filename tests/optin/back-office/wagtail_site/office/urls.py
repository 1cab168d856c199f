from django.conf import settings
from django.conf.urls.static import static
from django.shortcuts import get_object_or_404, redirect
from django.urls import include, path

from .models import Article


def section(request, slug: str):
    """A start address that needs no id, and shows nothing of other jobs."""
    return redirect("wagtailadmin_explore", get_object_or_404(Article, slug=slug, depth=3).id)


urlpatterns = [
    path("admin/section/<slug:slug>/", section),
    path("admin/", include("wagtail.admin.urls")),
    path("documents/", include("wagtail.documents.urls")),
    *static(settings.MEDIA_URL, document_root=settings.MEDIA_ROOT),
    path("", include("wagtail.urls")),
]
