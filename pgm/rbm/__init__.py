"""Boltzmann machines, restricted and not, and learning them from rows."""

from pgm.rbm.boltzmann import BoltzmannMachine
from pgm.rbm.deep import RBMStack
from pgm.rbm.discrete import DiscreteRBM
from pgm.rbm.gaussian import GaussianRBM
from pgm.rbm.ratings import RatingsRBM
from pgm.rbm.rbm import RBM

__all__ = ["RBM", "BoltzmannMachine", "DiscreteRBM", "GaussianRBM", "RBMStack", "RatingsRBM"]
