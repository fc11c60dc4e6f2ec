"""Reruns both papers' tables, as published and honestly. Finished backtests are cached, so it resumes."""

import argparse

import bdi_paper
import iron_ore_paper

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=1)
    jobs = parser.parse_args().jobs
    iron_ore_paper.tables()
    bdi_paper.decomposition_tables()
    bdi_paper.own_window()
    bdi_paper.news_tables(jobs)
    bdi_paper.table_9_without_news(jobs)
    bdi_paper.retraining(jobs)
    bdi_paper.what_helps(jobs)
