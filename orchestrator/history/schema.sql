-- Format 1. A path is a BLOB because a name need not be UTF-8. A position is the JSON of position.py.

CREATE TABLE blobs (digest TEXT PRIMARY KEY, deflated BLOB NOT NULL);

CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    message TEXT NOT NULL,
    kind TEXT NOT NULL,
    author TEXT NOT NULL,
    turn INTEGER REFERENCES turns
);

-- A row only where a path differs from the checkpoint before. No digest means that it was deleted.
CREATE TABLE versions (
    path BLOB NOT NULL,
    checkpoint INTEGER NOT NULL REFERENCES checkpoints,
    digest TEXT REFERENCES blobs,
    mode INTEGER,
    PRIMARY KEY (path, checkpoint)
) WITHOUT ROWID;

-- Only a cache: what a file held when its stat was last this.
CREATE TABLE stamps (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL REFERENCES blobs) WITHOUT ROWID;

CREATE TABLE turns (
    number INTEGER PRIMARY KEY,
    parent INTEGER REFERENCES turns,
    checkpoint INTEGER NOT NULL REFERENCES checkpoints,
    state TEXT NOT NULL,
    prompt TEXT NOT NULL,
    position_before TEXT NOT NULL,
    answer TEXT NOT NULL DEFAULT '',
    messages TEXT NOT NULL DEFAULT ''
);

CREATE INDEX turns_by_state ON turns (state);

CREATE TABLE summaries (id INTEGER PRIMARY KEY, through INTEGER NOT NULL REFERENCES turns, text TEXT NOT NULL);

CREATE TABLE branches (id INTEGER PRIMARY KEY REFERENCES checkpoints, kind TEXT NOT NULL, position TEXT NOT NULL);

CREATE TABLE present (id INTEGER PRIMARY KEY CHECK (id = 1), position TEXT NOT NULL);

-- A restore, rewind or resume that has begun to write files and has not finished.
CREATE TABLE moves (
    saved INTEGER PRIMARY KEY REFERENCES checkpoints,
    target INTEGER NOT NULL REFERENCES checkpoints,
    paths TEXT NOT NULL,
    position TEXT NOT NULL,
    branch_kind TEXT,
    resumed INTEGER
);
