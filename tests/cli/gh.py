"""A stand-in for `gh api` that keeps pull request 7's comments in the file $COMMENTS."""

import argparse
import json
import os
import subprocess
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("command", choices=["api"])
parser.add_argument("path")
for flag in ("--paginate", "--silent"):
    parser.add_argument(flag, action="store_true")
for option in ("--method", "--jq", "--field"):
    parser.add_argument(option)
asked, store = parser.parse_args(), Path(os.environ["COMMENTS"])
comments = json.loads(store.read_text())
place = asked.path.removeprefix("repos/team/models/issues/")
assert os.environ["GH_TOKEN"]

if asked.method is None:
    assert place == "7/comments"
    # A page holds one comment, so that the workflow has to ask for all pages.
    for comment in comments if asked.paginate else comments[:1]:
        subprocess.run(["jq", "-r", asked.jq], input=json.dumps([comment]), text=True, check=True)
else:
    body = Path(asked.field.removeprefix("body=@")).read_text()
    if asked.method == "POST":
        assert place == "7/comments"
        comments.append({"id": len(comments), "user": {"login": "github-actions[bot]"}})
        place = f"comments/{len(comments) - 1}"
    comments[int(place.removeprefix("comments/"))]["body"] = body
    store.write_text(json.dumps(comments))
