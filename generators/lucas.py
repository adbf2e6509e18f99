"""LUCAS, the toy lung-cancer network of the Causation and Prediction Challenge.

Source: Guyon, Aliferis, Cooper, Elisseeff, Pellet, Spirtes and Statnikov, "Design and Analysis of
the Causation and Prediction Challenge", JMLR W&CP 3, 2008.
"""

from causal_gensim.generators.mechanisms.table import Table
from causal_gensim.generators.model import Model

# In the published column order: parents, then P(1) with the first parent varying fastest.
_PUBLISHED = {
    "Smoking": (("Peer_Pressure", "Anxiety"), (0.43118, 0.74591, 0.8686, 0.91576)),
    "Yellow_Fingers": (("Smoking",), (0.23119, 0.95372)),
    "Anxiety": ((), (0.64277,)),
    "Peer_Pressure": ((), (0.32997,)),
    "Genetics": ((), (0.15953,)),
    "Attention_Disorder": (("Genetics",), (0.28956, 0.68706)),
    "Born_an_Even_Day": ((), (0.5,)),
    "Car_Accident": (("Attention_Disorder", "Fatigue"), (0.2274, 0.779, 0.78861, 0.97169)),
    "Fatigue": (("Lung_Cancer", "Coughing"), (0.35212, 0.56514, 0.80016, 0.89589)),
    "Allergy": ((), (0.32841,)),
    "Coughing": (("Allergy", "Lung_Cancer"), (0.1347, 0.64592, 0.7664, 0.99947)),
    "Lung_Cancer": (("Genetics", "Smoking"), (0.23146, 0.86996, 0.83934, 0.99351)),
}


def lucas() -> Model:
    return Model(
        {
            name: Table(
                states=(0, 1),
                parents=parents[::-1],
                probabilities=[(round(1 - chance, 5), chance) for chance in chances],
            )
            for name, (parents, chances) in _PUBLISHED.items()
        }
    )
