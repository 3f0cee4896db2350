"""Drives the stand-in GitLab with the client that is named. `.ci/gitlab` runs it."""

import hashlib
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import gitlab
from gitlab.v4.objects import Project, ProjectMergeRequest

URL = os.environ["GITLAB_SERVER_URL"]
TOKEN = os.environ["GITLAB_TOKEN"]
OUTSIDER_TOKEN = os.environ["OUTSIDER_TOKEN"]
PROJECT = os.environ["PROJECT"]
IID = os.environ["MERGE_REQUEST"]
HOME = Path.home()
# The change makes "one two three" into "one 2 three four", a word on each line.
FILE = "count.txt"


def run(*command: str, **variables: str) -> str:
    environment = os.environ | variables
    return subprocess.check_output(command, cwd=HOME, env=environment, text=True, timeout=60)


def glab(*arguments: str) -> str:
    return run(
        "glab",
        *arguments,
        GITLAB_HOST=URL.removeprefix("http://"),
        GLAB_CHECK_UPDATE="false",
        GLAB_SEND_TELEMETRY="false",
        NO_COLOR="1",
    )


def position(refs: dict[str, str], **place: object) -> dict[str, object]:
    return {**refs, "position_type": "text", "old_path": FILE, "new_path": FILE, **place}


def check_glab() -> None:
    glab("config", "set", "api_protocol", "http", "--host", URL.removeprefix("http://"))

    def mr(*arguments: str) -> str:
        return glab("mr", *arguments, IID, "--repo", f"{URL}/{PROJECT}")

    def view() -> Any:
        return json.loads(mr("view", "--output", "json"))

    def threads() -> Any:
        return json.loads(mr("note", "list", "--output", "json"))

    seen = view()
    assert (seen["title"], seen["state"]) == ("Count further", "opened"), seen
    assert seen["head_pipeline"]["status"] == "failed", seen
    assert "Is four enough?" in mr("view", "--comments")
    assert "Count further" in glab("mr", "list", "--repo", f"{URL}/{PROJECT}")
    assert "-two\n+2\n" in mr("diff")

    mr("note", "--message", "From glab.")
    route = f"projects/{seen['project_id']}/merge_requests/{IID}"
    body = HOME / "body.json"
    body.write_text(
        json.dumps({"body": "Why?", "position": position(seen["diff_refs"], new_line=2)})
    )
    as_json = ["--header", "Content-Type: application/json", "--input", str(body)]
    thread = json.loads(glab("api", "--method", "POST", f"{route}/discussions", *as_json))
    glab("mr", "note", "resolve", IID, thread["id"], "--repo", f"{URL}/{PROJECT}")
    notes = {it["notes"][0]["body"]: it["notes"][0] for it in threads()}
    assert notes["Why?"]["resolved"] and notes["Why?"]["position"]["new_line"] == 2, notes
    assert not notes["From glab."]["resolvable"], notes

    emoji = f"{route}/notes/{notes['Why?']['id']}/award_emoji"
    glab("api", emoji, "--field", "name=eyes")
    assert [it["name"] for it in json.loads(glab("api", emoji))] == ["eyes"]
    paged = glab("api", "--paginate", f"{route}/notes?per_page=1")
    assert all(body in paged for body in notes), paged

    mr("approve", "--sha", seen["sha"])
    assert json.loads(glab("api", f"{route}/approvals"))["user_has_approved"]
    mr("revoke")
    assert not json.loads(glab("api", f"{route}/approvals"))["approved_by"]
    mr("update", "--description", "Changed by glab.")
    assert view()["description"] == "Changed by glab."

    pipeline = str(seen["head_pipeline"]["id"])
    log = glab("ci", "trace", "test", "--pipeline-id", pipeline, "--repo", f"{URL}/{PROJECT}")
    assert "expected five" in log, log


@contextmanager
def refused(status: int) -> Iterator[None]:
    try:
        yield
    except gitlab.GitlabError as error:
        assert error.response_code == status, error
    else:
        raise AssertionError(f"it was not refused with {status}")


def connect(token: str) -> tuple[Project, ProjectMergeRequest]:
    client = gitlab.Gitlab(URL, private_token=token, timeout=60)
    client.auth()
    project = client.projects.get(PROJECT)
    return project, project.mergerequests.get(IID)


def check_reading(project: Project, mr: ProjectMergeRequest) -> None:
    assert (mr.title, mr.author["username"]) == ("Count further", "author")
    assert project.branches.get(mr.source_branch).commit["id"] == mr.sha
    assert [it.iid for it in project.mergerequests.list(source_branch="topic")] == [mr.iid]
    assert [it.id for it in mr.commits()] == [mr.sha]
    assert not list(mr.closes_issues())
    members = project.members_all.list(user_ids=[mr.author["id"]])
    assert [(it.username, it.access_level) for it in members] == [("author", 30)]
    [version] = mr.diffs.list()
    assert mr.diffs.get(version.id).diffs[0]["diff"].startswith("@@ -1,3 +1,4 @@\n")

    [pipeline] = project.pipelines.list(sha=mr.sha)
    [status] = project.commits.get(mr.sha).statuses.list(pipeline_id=pipeline.id)
    assert (status.name, status.status) == ("test", "failed")
    assert project.jobs.get(status.id).trace() == b"expected five\n"


def check_notes(mr: ProjectMergeRequest, outsiders: ProjectMergeRequest) -> None:
    written = [mr.notes.create({"body": f"Note {number}.\n"}) for number in range(25)]
    assert written[0].body == "Note 0."
    assert len(mr.notes.list(get_all=False)) == 20
    assert len(mr.discussions.list(get_all=True)) == 26
    mr.notes.update(written[0].id, {"body": "Edited."})
    assert mr.notes.get(written[0].id).body == "Edited."
    with refused(403):
        outsiders.notes.delete(written[0].id)
    written[0].delete()

    written[1].awardemojis.create({"name": "thumbsup"})
    with refused(404):
        written[1].awardemojis.create({"name": "thumbsup"})
    assert [it.name for it in written[1].awardemojis.list()] == ["thumbsup"]


def check_threads(mr: ProjectMergeRequest, outsiders: ProjectMergeRequest) -> None:
    def start(**place: object) -> Any:
        return mr.discussions.create({"body": "Why?", "position": position(mr.diff_refs, **place)})

    def end(old: int, new: int) -> dict[str, str]:
        return {
            "type": "new",
            "line_code": f"{hashlib.sha1(FILE.encode()).hexdigest()}_{old}_{new}",
        }

    start(old_line=2)
    start(old_line=3, new_line=3)
    start(position_type="file")
    with refused(400):
        start(new_line=3)
    with refused(400):
        start(new_line=4, line_range={"start": end(2, 2), "end": end(4, 4)})
    thread = start(new_line=4, line_range={"start": end(3, 2), "end": end(4, 4)})

    thread.notes.create({"body": "Because."})
    with refused(403):
        outsiders.discussions.update(thread.id, {"resolved": True})
    mr.discussions.update(thread.id, {"resolved": True})
    notes = mr.discussions.get(thread.id).attributes["notes"]
    assert [(it["type"], it["resolved"]) for it in notes] == [("DiffNote", True)] * 2, notes


def check_approvals(
    project: Project, mr: ProjectMergeRequest, outsiders: ProjectMergeRequest
) -> None:
    # Approving replaces the object's fields with the answer's, which on the free tier lack `iid`.
    def fresh() -> ProjectMergeRequest:
        return project.mergerequests.get(IID)

    def approvers() -> list[str]:
        return [it["user"]["username"] for it in mr.approvals.get().approved_by]

    with refused(403):
        outsiders.approve()
    with refused(409):
        fresh().approve(sha=mr.diff_refs["base_sha"])
    fresh().approve(sha=mr.sha)
    assert approvers() == ["reviewer"]
    with refused(401):
        fresh().approve()
    fresh().unapprove()
    with refused(404):
        fresh().unapprove()

    for inert in ["```\n/approve\n```", "> So\n/approve", "`so\n/approve\n`", "/approved"]:
        assert mr.notes.create({"body": inert}).body == inert
    assert approvers() == []
    assert mr.notes.create({"body": "Fine.\r\n/APPROVE"}).body == "Fine."
    assert approvers() == ["reviewer"]


def check_push(project: Project, mr: ProjectMergeRequest) -> None:
    def git(*arguments: str) -> str:
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
        return run("git", *identity, *arguments, GIT_CONFIG_NOSYSTEM="1").strip()

    git("init", "--quiet", "--initial-branch=main")
    git("pull", "--quiet", project.http_url_to_repo, f"refs/merge-requests/{IID}/head")
    (HOME / FILE).write_text("zero\none\nII\nthree\nfour\n")
    git("commit", "--quiet", "--all", "--message", "Start from zero")
    changed = mr.discussions.create({"body": "?", "position": position(mr.diff_refs, new_line=2)})
    address = project.http_url_to_repo.replace("://", f"://anyone:{TOKEN}@")
    git("push", "--quiet", address, f"HEAD:refs/heads/{mr.source_branch}")

    head = git("rev-parse", "HEAD")
    assert [it.head_commit_sha for it in mr.diffs.list()] == [head, mr.sha]
    moved = mr.discussions.list(get_all=True)[0].attributes["notes"][0]["position"]
    assert (moved["head_sha"], moved["new_line"]) == (head, 5), moved
    outdated, notice = mr.discussions.get(changed.id).attributes["notes"]
    assert outdated["position"]["head_sha"] == mr.sha and notice["system"], (outdated, notice)


def check_python_gitlab() -> None:
    with refused(401):
        connect("unknown")
    project, mr = connect(TOKEN)
    _, outsiders = connect(OUTSIDER_TOKEN)
    check_reading(project, mr)
    check_notes(mr, outsiders)
    check_threads(mr, outsiders)
    check_approvals(project, mr, outsiders)
    check_push(project, mr)


if __name__ == "__main__":
    assert URL.startswith("http://127.0.0.1:"), URL
    {"glab": check_glab, "python-gitlab": check_python_gitlab}[sys.argv[1]]()
    print(f"{sys.argv[1]} agrees with the stand-in")
