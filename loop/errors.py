"""What the loop raises. The command line turns each into its exit status."""


class UsageError(Exception):
    """A config, a folder or a model that cannot be used."""


class UnreachableModel(UsageError):
    """Pretrained weights could not be downloaded."""


class DetectorError(Exception):
    """Training or prediction failed."""


class TrainingLost(DetectorError):
    """It diverged, ran out of memory or was killed. Another may well succeed."""


class Spent(Exception):
    """A budget, or a person, ends the loop before its last iteration."""


class WaitingForReview(Exception):
    """The manual tuner has nobody to ask. Says how to go on."""
