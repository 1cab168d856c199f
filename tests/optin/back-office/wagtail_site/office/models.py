from django.db import models
from wagtail.fields import RichTextField
from wagtail.models import Page


class Article(Page):
    body = RichTextField(blank=True)
    stock = models.IntegerField(default=0)
    review_on = models.DateField(null=True, blank=True)
    photo = models.ForeignKey("wagtailimages.Image", null=True, blank=True, on_delete=models.SET_NULL, related_name="+")

    content_panels = [*Page.content_panels, "body", "stock", "review_on", "photo"]
