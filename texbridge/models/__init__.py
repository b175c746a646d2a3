"""What particular models expect of their inputs."""
