"""The closing chapter: every paper's model on one market, with one label. It is no paper's."""

MODELS = ()  # the entrants belong to their own papers
