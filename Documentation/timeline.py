#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0
"""Draw the scene "tour" from a file that kgoctl trace wrote.

Usage: timeline.py kgo-trace.json >timeline.svg
"""

import json
import sys
from xml.sax.saxutils import escape

WIDTH, LEFT, RIGHT = 960, 64, 16
TOP, ROW, BAR = 34, 74, 26
COLOURS = {"tour": "#f2c14e", "worker": "#8ecae6", "work": "#a7d49b"}


def label(event):
    """What to write by an event, if it shows a rule at work."""
    args = event["args"]
    if event["name"] == "steal":
        return f"steals {args['count']}"
    return {"handoff": "blocks: hand-off", "preempt": "preempted"}.get(args.get("end"))


def main(path):
    with open(path, encoding="utf-8") as file:
        events = json.load(file)["traceEvents"]
    first = min((e for e in events if e["name"].endswith(" tour")), key=lambda e: e["ts"])
    events = [e for e in events if e["pid"] == first["pid"]]
    names = {e["tid"]: e["args"]["name"] for e in events if e["name"] == "thread_name"}
    rows = sorted((tid for tid in names if names[tid].startswith("P")), key=names.get)
    events = [e for e in events if e["ph"] != "M" and e["tid"] in rows and e["ts"] >= first["ts"]]
    span = max(e["ts"] + e.get("dur", 0) for e in events) - first["ts"]
    bottom = TOP + ROW * len(rows) - 20

    def x(ts):
        return round(LEFT + (ts - first["ts"]) * (WIDTH - LEFT - RIGHT) / span, 1)

    def y(event):
        return TOP + ROW * rows.index(event["tid"])

    def text(left, top, words, anchor="middle"):
        print(f'<text x="{left}" y="{top}" text-anchor="{anchor}">{escape(words)}</text>')

    print('<!-- SPDX-License-Identifier: GPL-2.0 -->')
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 24}"'
          ' font-family="sans-serif" font-size="11">')
    print('<marker id="head" viewBox="0 0 6 6" refX="6" refY="3" markerWidth="6" markerHeight="6"'
          ' orient="auto"><path d="M0 0L6 3L0 6z" fill="#b3261e"/></marker>')
    print('<rect width="100%" height="100%" fill="white"/>')
    step = next(ms for ms in (1, 2, 5, 10, 20, 50, 100, 1000) if span < 12000 * ms)
    for ms in range(0, int(span / 1000) + 1, step):
        left = x(first["ts"] + ms * 1000)
        print(f'<path d="M{left} 10V{bottom}" stroke="#e4e4e4"/>')
        text(left, bottom + 14, f"{ms} ms")
    for tid in rows:
        text(LEFT - 24, y({"tid": tid}) + 17, names[tid], "end")

    labelled = dict.fromkeys(rows, -WIDTH)
    for event in (e for e in events if e["ph"] == "X"):
        left, right = x(event["ts"]), x(event["ts"] + event["dur"])
        if event["cat"] == "goroutine":
            goroutine, _, body = event["name"].partition(" ")
            print(f'<rect x="{left}" y="{y(event)}" width="{max(right - left, 1):.1f}"'
                  f' height="{BAR}" fill="{COLOURS.get(body, "#ccc")}" stroke="#555"'
                  ' stroke-width="0.5"/>')
            for words in (event["name"], goroutine):
                if right - left > 7 * len(words):
                    text(round((left + right) / 2, 1), y(event) + 17, words)
                    break
        if label(event) and right - labelled[event["tid"]] > 60:
            labelled[event["tid"]] = right
            above = event["tid"] == rows[0]
            edge = y(event) if above else y(event) + BAR
            print(f'<path d="M{right} {edge}v{-8 if above else 8}" stroke="black"/>')
            text(right, edge + (-11 if above else 19), label(event))

    tails = {e["id"]: e for e in events if e["ph"] == "s" and e["name"] == "ready"}
    for head in (e for e in events if e["ph"] == "f" and e["id"] in tails):
        tail = tails[head["id"]]
        (x0, y0), (x1, y1) = ((x(e["ts"]), y(e) + (BAR if e["tid"] == rows[0] else 0))
                              for e in (tail, head))
        bend = (y0 + y1) / 2 if y0 != y1 else y0 + (26 if head["tid"] == rows[0] else -26)
        print(f'<path d="M{x0} {y0}C{x0 - 8:.1f} {bend} {x1 + 8:.1f} {bend} {x1} {y1}" fill="none"'
              ' stroke="#b3261e" marker-end="url(#head)"/>')
    print("</svg>")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
