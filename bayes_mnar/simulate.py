"""Simulate data from a known truth, whose exact P(y | reports) is there to compare with."""

from bayes_mnar.networks.causes import LogisticNetwork, TableNetwork
from bayes_mnar.networks.naive_bayes import NaiveBayesNetwork
from bayes_mnar.networks.network import Network
from bayes_mnar.networks.paper import example_2, random_network

__all__ = [
    "LogisticNetwork",
    "NaiveBayesNetwork",
    "Network",
    "TableNetwork",
    "example_2",
    "random_network",
]
