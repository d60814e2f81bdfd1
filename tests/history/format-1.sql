PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE blobs (digest TEXT PRIMARY KEY, deflated BLOB NOT NULL);
INSERT INTO "blobs" VALUES('63adf1c76a737d527a2906dba5224d2adf5415c04678795f8761afd0b26587bc',X'7801EB0CF073E7E592E26260F8FF0F0013EB03A7');
INSERT INTO "blobs" VALUES('3612ddaf46e149a4f583faf0face846585148f59e0ce2645594df83b5dc807e8',X'78015356040000690045');
INSERT INTO "blobs" VALUES('452a6264ad5b14bd220ff9842d11c67f54d440eb27f3c3e90515ec090b907b09',X'7801CB4CCECFD32BC84B07000E10031D');
INSERT INTO "blobs" VALUES('6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b',X'780133040000320032');
INSERT INTO "blobs" VALUES('d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35',X'780133020000330033');
INSERT INTO "blobs" VALUES('4e07408562bedb8b60ce05c1decfe3ad16b72230967de01f640b7e4729b49fce',X'780133060000340034');
INSERT INTO "blobs" VALUES('3fd30542fe3f61b14bd4a4b2dc0b6fb30fa6f63ebce52dd1778aaa8c4dc02cff',X'7801CBCDCC4B0500043401AA');
INSERT INTO "blobs" VALUES('4b227777d4dd1fc61c6f884f48641d02b4d121d3fd328cb08b5531fcacdabf8a',X'780133010000350035');
CREATE TABLE branches (id INTEGER PRIMARY KEY REFERENCES checkpoints, kind TEXT NOT NULL, position TEXT NOT NULL);
INSERT INTO "branches" VALUES(3,'conversation','{"turn": 1, "summary": null, "looked": 2, "written": {}, "marks": {}}');
INSERT INTO "branches" VALUES(10,'rewound','{"turn": 4, "summary": 1, "looked": 8, "written": {"a.js": ["4e07408562bedb8b60ce05c1decfe3ad16b72230967de01f640b7e4729b49fce", 33188]}, "marks": {"b.js": [null, ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]], "a.js": [null, ["4e07408562bedb8b60ce05c1decfe3ad16b72230967de01f640b7e4729b49fce", 33188]]}}');
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY,
    time TEXT NOT NULL,
    message TEXT NOT NULL,
    kind TEXT NOT NULL,
    author TEXT NOT NULL,
    turn INTEGER REFERENCES turns
);
INSERT INTO "checkpoints" VALUES(1,'2026-12-25T16:19:43+00:00','First','manual','user',NULL);
INSERT INTO "checkpoints" VALUES(2,'2026-12-25T16:19:43+00:00','Before turn 1','turn','agent',1);
INSERT INTO "checkpoints" VALUES(3,'2026-12-25T16:19:43+00:00','Before a new conversation','leaving','user',NULL);
INSERT INTO "checkpoints" VALUES(4,'2026-12-25T16:19:43+00:00','Before turn 2','turn','agent',2);
INSERT INTO "checkpoints" VALUES(5,'2026-12-25T16:19:43+00:00','Wrote a.js','write','agent',2);
INSERT INTO "checkpoints" VALUES(6,'2026-12-25T16:19:44+00:00','Before turn 3','turn','agent',3);
INSERT INTO "checkpoints" VALUES(7,'2026-12-25T16:19:44+00:00','Wrote b.js','write','agent',3);
INSERT INTO "checkpoints" VALUES(8,'2026-12-25T16:19:44+00:00','Before turn 4','turn','agent',4);
INSERT INTO "checkpoints" VALUES(9,'2026-12-25T16:19:44+00:00','Wrote a.js','write','agent',4);
INSERT INTO "checkpoints" VALUES(10,'2026-12-25T16:19:44+00:00','Before rewinding turn 4','leaving','user',NULL);
INSERT INTO "checkpoints" VALUES(11,'2026-12-25T16:19:44+00:00','Edited a.js, notes.md','edit','user',NULL);
INSERT INTO "checkpoints" VALUES(12,'2026-12-25T16:19:44+00:00','Before turn 5','turn','agent',5);
INSERT INTO "checkpoints" VALUES(13,'2026-12-25T16:19:44+00:00','Wrote a.js','write','agent',5);
INSERT INTO "checkpoints" VALUES(14,'2026-12-25T16:19:44+00:00','Before rewinding turn 5','leaving','user',NULL);
CREATE TABLE moves (
    saved INTEGER PRIMARY KEY REFERENCES checkpoints,
    target INTEGER NOT NULL REFERENCES checkpoints,
    paths TEXT NOT NULL,
    position TEXT NOT NULL,
    branch_kind TEXT,
    resumed INTEGER
);
INSERT INTO "moves" VALUES(14,12,'["a.js"]','{"turn": 3, "summary": 1, "looked": 6, "written": {"b.js": ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]}, "marks": {"a.js": [null, ["6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b", 33188]], "b.js": [null, ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]]}}','rewound',NULL);
CREATE TABLE present (id INTEGER PRIMARY KEY CHECK (id = 1), position TEXT NOT NULL);
INSERT INTO "present" VALUES(1,'{"turn": 5, "summary": 1, "looked": 12, "written": {"a.js": ["4b227777d4dd1fc61c6f884f48641d02b4d121d3fd328cb08b5531fcacdabf8a", 33188]}, "marks": {"b.js": [null, ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]], "a.js": [null, ["4b227777d4dd1fc61c6f884f48641d02b4d121d3fd328cb08b5531fcacdabf8a", 33188]]}}');
CREATE TABLE stamps (path BLOB PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL REFERENCES blobs) WITHOUT ROWID;
INSERT INTO "stamps" VALUES(X'612E6A73','(1, 2181377, 1798215584447935321, 1798215584447935321)','4b227777d4dd1fc61c6f884f48641d02b4d121d3fd328cb08b5531fcacdabf8a');
INSERT INTO "stamps" VALUES(X'622E6A73','(1, 2181367, 1798215584061981068, 1798215584061981068)','d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35');
INSERT INTO "stamps" VALUES(X'636166E92E7368','(2, 2181364, 1798215583554202604, 1798215583554325384)','3612ddaf46e149a4f583faf0face846585148f59e0ce2645594df83b5dc807e8');
INSERT INTO "stamps" VALUES(X'69636F6E2E706E67','(12, 2181361, 1798215583554046821, 1798215583554325384)','63adf1c76a737d527a2906dba5224d2adf5415c04678795f8761afd0b26587bc');
INSERT INTO "stamps" VALUES(X'6C696E6B','(8, 2181365, 1798215583554202604, 1798215583554202604)','452a6264ad5b14bd220ff9842d11c67f54d440eb27f3c3e90515ec090b907b09');
INSERT INTO "stamps" VALUES(X'6E6F7465732E6D64','(4, 2181366, 1798215584358914553, 1798215584358914553)','3fd30542fe3f61b14bd4a4b2dc0b6fb30fa6f63ebce52dd1778aaa8c4dc02cff');
CREATE TABLE summaries (id INTEGER PRIMARY KEY, through INTEGER NOT NULL REFERENCES turns, text TEXT NOT NULL);
INSERT INTO "summaries" VALUES(1,2,'The summary');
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
INSERT INTO "turns" VALUES(1,NULL,2,'done','zero','{"turn": null, "summary": null, "looked": 2, "written": {}, "marks": {}}','did zero','["zero"]');
INSERT INTO "turns" VALUES(2,NULL,4,'done','one','{"turn": null, "summary": null, "looked": 2, "written": {}, "marks": {}}','did one','["one"]');
INSERT INTO "turns" VALUES(3,2,6,'done','two','{"turn": 2, "summary": null, "looked": 4, "written": {"a.js": ["6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b", 33188]}, "marks": {"a.js": [null, ["6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b", 33188]]}}','did two','["two"]');
INSERT INTO "turns" VALUES(4,3,8,'done','three','{"turn": 3, "summary": 1, "looked": 6, "written": {"b.js": ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]}, "marks": {"a.js": [null, ["6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b", 33188]], "b.js": [null, ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]]}}','did three','["three"]');
INSERT INTO "turns" VALUES(5,3,12,'done','four','{"turn": 3, "summary": 1, "looked": 6, "written": {"b.js": ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]}, "marks": {"a.js": [null, ["6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b", 33188]], "b.js": [null, ["d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35", 33188]]}}','did four','["four"]');
CREATE TABLE versions (
    path BLOB NOT NULL,
    checkpoint INTEGER NOT NULL REFERENCES checkpoints,
    digest TEXT REFERENCES blobs,
    mode INTEGER,
    PRIMARY KEY (path, checkpoint)
) WITHOUT ROWID;
INSERT INTO "versions" VALUES(X'612E6A73',5,'6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b',33188);
INSERT INTO "versions" VALUES(X'612E6A73',9,'4e07408562bedb8b60ce05c1decfe3ad16b72230967de01f640b7e4729b49fce',33188);
INSERT INTO "versions" VALUES(X'612E6A73',11,'6b86b273ff34fce19d6b804eff5a3f5747ada4eaa22f1d49c01e52ddb7875b4b',33188);
INSERT INTO "versions" VALUES(X'612E6A73',13,'4b227777d4dd1fc61c6f884f48641d02b4d121d3fd328cb08b5531fcacdabf8a',33188);
INSERT INTO "versions" VALUES(X'622E6A73',7,'d4735e3a265e16eee03f59718b9b5d03019c07d8b6c51f90da3a666eec13ab35',33188);
INSERT INTO "versions" VALUES(X'636166E92E7368',1,'3612ddaf46e149a4f583faf0face846585148f59e0ce2645594df83b5dc807e8',33261);
INSERT INTO "versions" VALUES(X'69636F6E2E706E67',1,'63adf1c76a737d527a2906dba5224d2adf5415c04678795f8761afd0b26587bc',33188);
INSERT INTO "versions" VALUES(X'6C696E6B',1,'452a6264ad5b14bd220ff9842d11c67f54d440eb27f3c3e90515ec090b907b09',40960);
INSERT INTO "versions" VALUES(X'6E6F7465732E6D64',11,'3fd30542fe3f61b14bd4a4b2dc0b6fb30fa6f63ebce52dd1778aaa8c4dc02cff',33188);
CREATE INDEX turns_by_state ON turns (state);
COMMIT;
