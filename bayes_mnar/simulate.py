"""Simulate data from a known truth, whose exact P(y | reports) is there to compare with."""

from .networks.causes import LogisticNetwork, TableNetwork
from .networks.gaussian import LDATruth, LogisticTruth, poster_truth
from .networks.gaussian_masks import MAR, MCAR, SelfMasking
from .networks.naive_bayes import NaiveBayesNetwork
from .networks.network import Network
from .networks.paper import example_2, random_network

__all__ = [
    "MAR",
    "MCAR",
    "LDATruth",
    "LogisticNetwork",
    "LogisticTruth",
    "NaiveBayesNetwork",
    "Network",
    "SelfMasking",
    "TableNetwork",
    "example_2",
    "poster_truth",
    "random_network",
]
