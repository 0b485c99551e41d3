"""The one way to call a model, whether it is tested or judging.

`loading` makes a `model.Model`, which gives its requests to a backend: `served` for an HTTP API,
or `direct` for a model in this process. `outcomes` decides what becomes of each result.
"""
