#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Draw how many times fewer instructions kgo takes than each peer.

Usage: chart.py build/bench.tsv >chart.svg
"""

import csv
import sys

# The case, the peer, and kgo's ways of doing it.
GROUPS = [
    ("spawn", "go", "c bpf"),
    ("spawn", "workqueue", "c bpf"),
    ("yield", "go", "c bpf"),
    ("pingpong", "go", "c bpf"),
    ("skynet", "go", "c bpf"),
    ("ring", "io_uring", "ring"),
    ("echo", "go", "c ring bpf"),
    ("echo", "io_uring", "c ring bpf"),
    ("http", "go", "bpf"),
    ("http", "nginx", "bpf"),
    ("kv", "redis", "bpf"),
    ("kv-pipelined", "redis", "bpf"),
    ("proxy", "haproxy", "ring"),
    ("read-direct", "io_uring", "c ring"),
]
COLOURS = {"c": "#2a6f97", "ring": "#e9a820", "bpf": "#6aa84f"}
WIDTH, LEFT, TOP, UNIT, BAR, GAP = 760, 190, 46, 85, 14, 8


def text(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{words}</text>'


def main():
    with open(sys.argv[1], encoding="utf-8") as file:
        cost = {(row["case"], row["impl"]): float(row["value"])
                for row in csv.DictReader(file, delimiter="\t") if row["unit"] == "insn"}

    shapes, y = [], TOP
    for case, peer, surfaces in GROUPS:
        shapes.append(text(LEFT - 8, y + BAR - 3, f"{case} against {peer}", "end"))
        for surface in surfaces.split():
            ratio = cost[case, peer] / cost[case, f"kgo-{surface}"]
            end = LEFT + ratio * UNIT
            shapes.append(f'<rect x="{LEFT}" y="{y}" width="{end - LEFT:.0f}" '
                          f'height="{BAR - 2}" fill="{COLOURS[surface]}"/>')
            shapes.append(text(max(end, LEFT + UNIT) + 5, y + BAR - 4,
                               f"{ratio:.2f}× kgo-{surface}"))
            y += BAR
        y += GAP

    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y}" '
          'font-family="sans-serif" font-size="12">',
          '<rect width="100%" height="100%" fill="white"/>',
          text(8, 16, "The peer's instructions divided by kgo's (emulated); longer is better"),
          text(LEFT + UNIT, TOP - 10, "equal", "middle"), *shapes,
          f'<path d="M{LEFT + UNIT} {TOP - 6}V{y}" stroke="black" stroke-dasharray="3"/>',
          "</svg>", sep="\n")


if __name__ == "__main__":
    main()
