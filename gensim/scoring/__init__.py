"""Reading submissions and scoring them against a release."""
