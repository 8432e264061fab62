"""How a graph runs: pure functions of an execution and its plan.

They are generators that change nothing themselves. The caller folds each event into the
execution before asking for the next, so a long chain of consequences is still decided one
event at a time, against the state that the previous event left.
"""
