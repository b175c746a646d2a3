"""What particular models expect of their inputs."""

from texbridge.models import size_rules

size_rules.register()
