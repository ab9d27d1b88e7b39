from .boosted_trees import BoostedTrees as BoostedTrees
from .gated_net import GatedNet as GatedNet
from .lasso import LassoLogistic as LassoLogistic
from .naive_bayes import StepwiseNaiveBayes as StepwiseNaiveBayes
from .rule_fit import RuleFit as RuleFit
from .rvm import RelevanceVectorClassifier as RelevanceVectorClassifier
