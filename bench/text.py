"""Osmia as a whole process beside warm peers, on TPC-H SF1 as text."""

import statistics
from functools import partial
from pathlib import Path

import tpch
from measure import Osmia, check_agreement, medians, print_heading, print_row
from peers import open_peers


def run(osmia: Osmia, folder: Path, runs: int) -> None:
    tpch.generate(folder)
    osmia.rows("".join(tpch.hive_definition(folder, table) for table in tpch.TABLES))
    peers = open_peers(folder)
    print_heading("Query", "Osmia", *peers, "Ratio to the fastest")
    ratios = []
    for name, sql in tpch.QUERIES.items():
        answer = osmia.rows(sql)
        for peer, query in peers.items():
            check_agreement(f"{name} on {peer}", query(sql), answer)
        engines = {"Osmia": osmia.rows, **peers}
        times = medians({engine: partial(query, sql) for engine, query in engines.items()}, runs)
        ratios.append(min(times[peer] for peer in peers) / times["Osmia"])
        print_row(name, *(f"{time:.3f} s" for time in times.values()), f"{ratios[-1]:.1f}x")
    mean = statistics.geometric_mean(ratios)
    print(f"\nGeometric mean {mean:.1f}x, lowest {min(ratios):.1f}x.")
