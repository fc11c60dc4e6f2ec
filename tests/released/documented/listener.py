"""A module of hooks, written from the manual at 8f325a4. It must keep working unchanged."""

from freight.core import Entry, hookimpl

heard = {"progress": [], "notices": [], "finished": []}


@hookimpl
def freight_plugins():
    return [Entry("forecaster", "hooked-drift", "freight_documented:Drift", "Offered by a hook.", "documented")]


@hookimpl
def freight_progress(task, done, total):
    heard["progress"].append((task, done, total))


@hookimpl
def freight_notice(message):
    heard["notices"].append(message)


@hookimpl
def freight_finished(folder):
    heard["finished"].append(folder)
