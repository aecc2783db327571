-- A store of format 2, as commit 0f3b082 wrote it: two imports, then one `observe`. Never edit it.
CREATE TABLE ara (
    name text NOT NULL COLLATE pg_catalog."C",
    next_serial bigint NOT NULL
);
CREATE TABLE chunk (
    ara text NOT NULL COLLATE pg_catalog."C",
    file text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    line integer NOT NULL,
    lines integer NOT NULL,
    drift integer NOT NULL,
    data bytea NOT NULL
);
CREATE TABLE diagnostic (
    ara text NOT NULL COLLATE pg_catalog."C",
    file text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    number integer NOT NULL,
    line_offset integer NOT NULL,
    code character varying NOT NULL,
    message character varying NOT NULL,
    hint character varying
);
CREATE TABLE entry (
    ara text NOT NULL COLLATE pg_catalog."C",
    serial bigint NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    duplicate boolean NOT NULL,
    kind character varying NOT NULL,
    file text NOT NULL COLLATE pg_catalog."C",
    "position" integer NOT NULL,
    line integer NOT NULL,
    status character varying,
    type character varying,
    title character varying NOT NULL,
    provenance character varying,
    "timestamp" character varying,
    statement character varying,
    conditions character varying,
    falsification character varying,
    holds_when character varying,
    falsified_when character varying,
    tested_on character varying,
    proof character varying,
    rationale character varying,
    description character varying,
    result character varying,
    hypothesis character varying,
    failure_mode character varying,
    lesson character varying,
    choice character varying,
    content character varying,
    context character varying,
    summary character varying,
    extra character varying,
    body character varying,
    comments character varying
);
CREATE TABLE epistemic_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE file (
    ara text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    mode character varying NOT NULL,
    digest character varying,
    stamp character varying
);
CREATE TABLE link (
    ara text NOT NULL COLLATE pg_catalog."C",
    owner bigint NOT NULL,
    number integer NOT NULL,
    source bigint NOT NULL,
    target bigint NOT NULL,
    type character varying NOT NULL,
    source_id character varying NOT NULL,
    target_id character varying NOT NULL
);
CREATE TABLE memory (
    ara text NOT NULL COLLATE pg_catalog."C",
    partner text NOT NULL COLLATE pg_catalog."C",
    marks bytea NOT NULL
);
CREATE TABLE reference (
    ara text NOT NULL COLLATE pg_catalog."C",
    owner bigint NOT NULL,
    number integer NOT NULL,
    type character varying NOT NULL,
    source character varying,
    source_key text COLLATE pg_catalog."C",
    target character varying,
    target_key text COLLATE pg_catalog."C",
    line_offset integer NOT NULL,
    required boolean NOT NULL
);
CREATE TABLE search (
    ara text NOT NULL COLLATE pg_catalog."C",
    serial bigint NOT NULL,
    length integer NOT NULL,
    words text[] NOT NULL COLLATE pg_catalog."C",
    title_stems text NOT NULL,
    body_stems text NOT NULL,
    text text NOT NULL
);
CREATE TABLE shared_file (
    ara text NOT NULL COLLATE pg_catalog."C",
    partner text NOT NULL COLLATE pg_catalog."C",
    path text NOT NULL COLLATE pg_catalog."C",
    mode character varying NOT NULL,
    digest text NOT NULL COLLATE pg_catalog."C"
);
CREATE TABLE shared_text (
    ara text NOT NULL COLLATE pg_catalog."C",
    digest text NOT NULL COLLATE pg_catalog."C",
    data bytea NOT NULL
);
CREATE TABLE tag (
    ara text NOT NULL COLLATE pg_catalog."C",
    serial bigint NOT NULL,
    tag text NOT NULL COLLATE pg_catalog."C"
);
INSERT INTO ara VALUES ('theirs', 68719476739);
INSERT INTO ara VALUES ('ours', 5);
INSERT INTO chunk VALUES ('ours', 'logic/claims.md', 0, 1, 3, 0, '\x2323204330313a2043727573740a2d202a2a5374617475732a2a3a206879706f7468657369730a2d202a2a446570656e64656e636965732a2a3a205b7468656972733a4330325d0a');
INSERT INTO chunk VALUES ('theirs', 'logic/claims.md', 0, 1, 5, 0, '\x232320433031202f2048313a20466c61740a2d202a2a5374617475732a2a3a20726566757465640a0a41206c6f61662074656172732e0a0a');
INSERT INTO chunk VALUES ('theirs', 'logic/claims.md', 1, 6, 3, 0, '\x2323204330323a204c6f770a2d202a2a5374617475732a2a3a20737570706f727465640a2d202a2a446570656e64656e636965732a2a3a204330310a');
INSERT INTO chunk VALUES ('ours', 'staging/observations.yaml', 0, 1, 1, 0, '\x6f62736572766174696f6e733a0a');
INSERT INTO chunk VALUES ('ours', 'staging/observations.yaml', 1, 2, 8, 0, '\x20202d2069643a204f30310a2020202074696d657374616d703a2022323032362d31322d32365431323a3039220a2020202070726f76656e616e63653a2061692d7375676765737465640a20202020636f6e74656e743a20225468652063727573742073696e67732e220a20202020706f74656e7469616c5f747970653a20756e6b6e6f776e0a20202020626f756e645f746f3a205b5d0a2020202070726f6d6f7465643a2066616c73650a202020207374616c653a2066616c73650a');
INSERT INTO chunk VALUES ('ours', 'trace/sessions/2026-12-26_001.yaml', 0, 1, 10, 0, '\x73657373696f6e3a0a202069643a2022323032362d31322d32365f303031220a2020646174653a2022323032362d31322d3236220a2020737461727465643a2022323032362d31322d32365431323a3039220a20206c6173745f7475726e3a2022323032362d31322d32365431323a3039220a20207475726e5f636f756e743a20310a202073756d6d6172793a2022426567616e2077697468204f30313a205468652063727573742073696e67732e220a0a6576656e74735f6c6f676765643a0a20202d207b7475726e3a20312c20747970653a206f62736572766174696f6e2c2069643a204f30312c20726f7574696e673a207374616765642c2070726f76656e616e63653a2061692d7375676765737465642c2073756d6d6172793a20225468652063727573742073696e67732e227d0a');
INSERT INTO chunk VALUES ('ours', 'trace/sessions/session_index.yaml', 0, 1, 1, 0, '\x73657373696f6e733a0a');
INSERT INTO chunk VALUES ('ours', 'trace/sessions/session_index.yaml', 1, 2, 7, 0, '\x20202d2069643a2022323032362d31322d32365f303031220a20202020646174653a2022323032362d31322d3236220a2020202073756d6d6172793a2022426567616e2077697468204f30313a205468652063727573742073696e67732e220a202020207475726e5f636f756e743a20310a202020206576656e74735f636f756e743a20310a20202020636c61696d735f746f75636865643a205b5d0a202020206f70656e5f746872656164733a20300a');
INSERT INTO entry VALUES ('ours', 1, 'C01', 'c011', false, 'claim', 'logic/claims.md', 0, 1, 'hypothesis', NULL, 'Crust', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"status":"hypothesis","depends_on":["theirs:C02"]}', NULL, NULL);
INSERT INTO entry VALUES ('theirs', 68719476737, 'C01', 'c011', false, 'claim', 'logic/claims.md', 0, 1, 'refuted', NULL, '/ H1: Flat', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"status":"refuted"}', 'A loaf tears.', NULL);
INSERT INTO entry VALUES ('theirs', 68719476738, 'C02', 'c012', false, 'claim', 'logic/claims.md', 1, 6, 'supported', NULL, 'Low', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, '{"status":"supported","depends_on":["C01"]}', NULL, NULL);
INSERT INTO entry VALUES ('ours', 2, 'O01', 'o011', false, 'observation', 'staging/observations.yaml', 1, 2, 'open', NULL, 'The crust sings.', 'ai-suggested', '2026-12-26T12:09', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'The crust sings.', NULL, NULL, '{"potential_type":"unknown","bound_to":[],"promoted":false,"stale":false}', NULL, NULL);
INSERT INTO entry VALUES ('ours', 3, '2026-12-26_001', '042026-0212-0226_011', false, 'session', 'trace/sessions/2026-12-26_001.yaml', 0, 1, NULL, NULL, 'Began with O01: The crust sings.', NULL, '2026-12-26', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'Began with O01: The crust sings.', '{"date":"2026-12-26","started":"2026-12-26T12:09","last_turn":"2026-12-26T12:09","turn_count":1,"events_logged":[{"turn":1,"type":"observation","id":"O01","routing":"staged","provenance":"ai-suggested","summary":"The crust sings."}]}', NULL, NULL);
INSERT INTO entry VALUES ('ours', 4, 'trace/sessions/session_index.yaml#2026-12-26_001', '042026-0212-0226_011', false, 'section', 'trace/sessions/session_index.yaml', 1, 2, NULL, NULL, 'Began with O01: The crust sings.', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'Began with O01: The crust sings.', '{"date":"2026-12-26","turn_count":1,"events_count":1,"claims_touched":[],"open_threads":0}', NULL, NULL);
INSERT INTO epistemic_version VALUES ('2');
INSERT INTO file VALUES ('ours', 'logic/claims.md', 'file', '2a577406f45aab0bfe23704f108b74bc9ebb4519382e3bb2e67038a3577e7048', NULL);
INSERT INTO file VALUES ('theirs', 'logic/claims.md', 'file', '82e6ddeb41fdc0b078ee530c4f05417ef036a8369b053e6d1d157a298cc9b88b', NULL);
INSERT INTO file VALUES ('ours', 'staging/observations.yaml', 'file', NULL, NULL);
INSERT INTO file VALUES ('ours', 'trace/sessions/2026-12-26_001.yaml', 'file', NULL, NULL);
INSERT INTO file VALUES ('ours', 'trace/sessions/session_index.yaml', 'file', NULL, NULL);
INSERT INTO link VALUES ('theirs', 68719476738, 0, 68719476738, 68719476737, 'depends_on', 'C02', 'C01');
INSERT INTO link VALUES ('ours', 3, 0, 3, 2, 'mentions', '2026-12-26_001', 'O01');
INSERT INTO link VALUES ('ours', 4, 0, 4, 2, 'mentions', 'trace/sessions/session_index.yaml#2026-12-26_001', 'O01');
INSERT INTO reference VALUES ('ours', 1, 0, 'depends_on', NULL, NULL, 'theirs:C02', 'theirs:c012', 2, true);
INSERT INTO reference VALUES ('theirs', 68719476737, 0, 'mentions', NULL, NULL, 'H1', 'h011', 0, false);
INSERT INTO reference VALUES ('theirs', 68719476738, 0, 'depends_on', NULL, NULL, 'C01', 'c011', 2, true);
INSERT INTO reference VALUES ('ours', 3, 0, 'mentions', NULL, NULL, 'O01', 'o011', 6, false);
INSERT INTO reference VALUES ('ours', 4, 0, 'mentions', NULL, NULL, 'O01', 'o011', 2, false);
INSERT INTO search VALUES ('ours', 1, 4, '{hypothesi,c02,their,crust}', ' crust ', ' hypothesi  their  c02 ', 'crust hypothesis theirs:c02');
INSERT INTO search VALUES ('theirs', 68719476737, 6, '{h1,flat,refut,tear,a,loaf}', ' h1  flat ', ' refut  a  loaf  tear ', '/ h1: flat refuted a loaf tears.');
INSERT INTO search VALUES ('theirs', 68719476738, 3, '{low,c01,support}', ' low ', ' support  c01 ', 'low supported c01');
INSERT INTO search VALUES ('ours', 2, 15, '{crust,unknown,suggest,12,ai,fals,sing,26t12,the,09,2026}', ' the  crust  sing ', ' 2026  12  26t12  09  ai  suggest  the  crust  sing  unknown  fals  fals ', 'the crust sings. 2026-12-26t12:09 ai-suggested the crust sings. unknown false false');
INSERT INTO search VALUES ('ours', 3, 42, '{rout,summari,type,o01,proven,id,09,1,observ,began,turn,with,26t12,2026,crust,12,ai,suggest,stage,sing,26,the}', ' began  with  o01  the  crust  sing ', ' 2026  12  26  2026  12  26t12  09  2026  12  26t12  09  1  began  with  o01  the  crust  sing  turn  1  type  observ  id  o01  rout  stage  proven  ai  suggest  summari  the  crust  sing  2026  12  26 ', 'began with o01: the crust sings. 2026-12-26 2026-12-26t12:09 2026-12-26t12:09 1 began with o01: the crust sings. turn: 1; type: observation; id: o01; routing: staged; provenance: ai-suggested; summary: the crust sings. 2026-12-26');
INSERT INTO search VALUES ('ours', 4, 18, '{crust,o01,12,1,sing,began,26,with,the,0,2026}', ' began  with  o01  the  crust  sing ', ' 2026  12  26  began  with  o01  the  crust  sing  1  1  0 ', 'began with o01: the crust sings. 2026-12-26 began with o01: the crust sings. 1 1 0');
INSERT INTO shared_file VALUES ('ours', 'be84eccf009d2d2f', 'logic/claims.md', 'file', '2a577406f45aab0bfe23704f108b74bc9ebb4519382e3bb2e67038a3577e7048');
INSERT INTO shared_file VALUES ('ours', '', 'logic/claims.md', 'file', '2a577406f45aab0bfe23704f108b74bc9ebb4519382e3bb2e67038a3577e7048');
INSERT INTO shared_file VALUES ('theirs', '42ad0dea9d7e4db3', 'logic/claims.md', 'file', '82e6ddeb41fdc0b078ee530c4f05417ef036a8369b053e6d1d157a298cc9b88b');
INSERT INTO shared_file VALUES ('theirs', '', 'logic/claims.md', 'file', '82e6ddeb41fdc0b078ee530c4f05417ef036a8369b053e6d1d157a298cc9b88b');
INSERT INTO shared_text VALUES ('ours', '2a577406f45aab0bfe23704f108b74bc9ebb4519382e3bb2e67038a3577e7048', '\x7801535656703630b452702e2a2d2ee1d255d0d20a2e492c292dd6d2b252c8a82cc82fc9482dce2c064bb8a416a4e6a5a4e62567a682a5a381729945c556ce0646b15c00010015f3');
INSERT INTO shared_text VALUES ('theirs', '82e6ddeb41fdc0b078ee530c4f05417ef036a8369b053e6d1d157a298cc9b88b', '\x780153565670363054d057f030b45270cb492ce1d255d0d20a2e492c292dd6d2b252284a4d2b2d494de1e27254c8c94f4c5328494d2c2ad6e3e25206e933b252f0c92f47d3515c5a50905f04d20332c925b520352f25352f3933156c1ed0322e001d1d2060');
ALTER TABLE ONLY ara
    ADD CONSTRAINT ara_pkey PRIMARY KEY (name);
ALTER TABLE ONLY chunk
    ADD CONSTRAINT chunk_pkey PRIMARY KEY (ara, file, "position");
ALTER TABLE ONLY diagnostic
    ADD CONSTRAINT diagnostic_pkey PRIMARY KEY (ara, file, "position", number);
ALTER TABLE ONLY entry
    ADD CONSTRAINT entry_pkey PRIMARY KEY (ara, serial);
ALTER TABLE ONLY epistemic_version
    ADD CONSTRAINT epistemic_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY file
    ADD CONSTRAINT file_pkey PRIMARY KEY (ara, path);
ALTER TABLE ONLY link
    ADD CONSTRAINT link_pkey PRIMARY KEY (ara, owner, number, source, target);
ALTER TABLE ONLY memory
    ADD CONSTRAINT memory_pkey PRIMARY KEY (ara, partner);
ALTER TABLE ONLY reference
    ADD CONSTRAINT reference_pkey PRIMARY KEY (ara, owner, number);
ALTER TABLE ONLY search
    ADD CONSTRAINT search_pkey PRIMARY KEY (ara, serial);
ALTER TABLE ONLY shared_file
    ADD CONSTRAINT shared_file_pkey PRIMARY KEY (ara, partner, path);
ALTER TABLE ONLY shared_text
    ADD CONSTRAINT shared_text_pkey PRIMARY KEY (ara, digest);
ALTER TABLE ONLY tag
    ADD CONSTRAINT tag_pkey PRIMARY KEY (ara, serial, tag);
CREATE INDEX chunk_drifted ON chunk USING btree (ara, file, "position", drift) WHERE (drift <> 0);
CREATE INDEX entry_by_key ON entry USING btree (ara, key);
CREATE INDEX entry_by_kind ON entry USING btree (ara, kind, status);
CREATE INDEX entry_by_place ON entry USING btree (ara, file, "position");
CREATE INDEX link_by_source ON link USING btree (source, type, target, source_id, ara);
CREATE INDEX link_by_target ON link USING btree (target, type, source, target_id, ara);
CREATE INDEX reference_by_source ON reference USING btree (ara, source_key) WHERE (source_key IS NOT NULL);
CREATE INDEX reference_by_target ON reference USING btree (ara, target_key);
CREATE INDEX search_by_serial ON search USING btree (serial, length);
CREATE INDEX search_by_word ON search USING gin (words) WITH (gin_pending_list_limit='256');
CREATE INDEX tag_by_name ON tag USING btree (ara, tag);
