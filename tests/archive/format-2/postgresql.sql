SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.alerts (
    number bigint NOT NULL,
    id text NOT NULL,
    "time" bigint NOT NULL,
    kind text NOT NULL,
    entity_id text NOT NULL,
    story_id text NOT NULL,
    copy_group bigint NOT NULL,
    retracts text,
    standing boolean NOT NULL,
    body text NOT NULL
);
CREATE TABLE public.appearances (
    story bigint NOT NULL,
    entity_id text NOT NULL,
    mentions integer NOT NULL,
    salience double precision NOT NULL,
    counted boolean NOT NULL
);
CREATE TABLE public.copy_keys (
    digest bigint NOT NULL,
    story bigint NOT NULL
);
CREATE TABLE public.deliveries (
    alert bigint NOT NULL,
    receiver text NOT NULL,
    state text NOT NULL,
    attempts integer NOT NULL,
    "time" bigint NOT NULL,
    error text
);
CREATE TABLE public.earlier_versions (
    id text NOT NULL,
    received bigint NOT NULL,
    origin_partition bigint NOT NULL,
    origin_offset bigint NOT NULL,
    text text NOT NULL,
    event bytea NOT NULL
);
CREATE TABLE public.entities (
    entity_id text NOT NULL,
    title text NOT NULL,
    known boolean NOT NULL,
    qid text,
    url text,
    types text NOT NULL,
    stories bigint NOT NULL
);
CREATE TABLE public.forgotten (
    id_digest text NOT NULL,
    received bigint NOT NULL
);
CREATE TABLE public.hits (
    story bigint NOT NULL,
    entity_id text NOT NULL,
    via text,
    sentence text NOT NULL,
    confidence double precision NOT NULL,
    salience double precision NOT NULL
);
CREATE TABLE public.mentions (
    story bigint NOT NULL,
    start_offset integer NOT NULL,
    end_offset integer NOT NULL,
    text text NOT NULL,
    entity_id text,
    confidence double precision NOT NULL,
    role text
);
CREATE TABLE public.positions (
    topic_id text NOT NULL,
    topic_partition integer NOT NULL,
    next_offset bigint NOT NULL
);
CREATE TABLE public.receivers (
    id text NOT NULL,
    name text NOT NULL,
    active boolean NOT NULL,
    paused_until bigint NOT NULL
);
CREATE TABLE public.stories (
    number bigint NOT NULL,
    id text NOT NULL,
    "time" bigint NOT NULL,
    copy_group bigint NOT NULL,
    counted boolean NOT NULL,
    versions integer NOT NULL,
    received bigint NOT NULL,
    origin_partition bigint NOT NULL,
    origin_offset bigint NOT NULL,
    title text NOT NULL,
    source text,
    url text,
    language text NOT NULL,
    meta text NOT NULL,
    text text NOT NULL,
    event bytea NOT NULL
);
CREATE TABLE public.story_words (
    story bigint NOT NULL,
    words text NOT NULL,
    terms tsvector NOT NULL
);
CREATE TABLE public.vinculum_archive (
    format integer NOT NULL,
    revision bigint NOT NULL,
    serial bigint NOT NULL,
    copy_groups bigint NOT NULL
);
CREATE TABLE public.vinculum_identity (
    id text NOT NULL
);
CREATE TABLE public.watchlist (
    entity_id text NOT NULL,
    title text NOT NULL,
    min_confidence double precision NOT NULL,
    min_salience double precision NOT NULL,
    details text NOT NULL,
    added bigint NOT NULL
);
INSERT INTO public.alerts VALUES (1, 'msg_d7e947f08fc494f23b375608', 1799071650369, 'match', 'Quito', 'alerted', 6, NULL, true, '{"id":"msg_d7e947f08fc494f23b375608","kind":"match","entity":{"id":"Quito","title":"Quito"},"story":{"id":"alerted","title":"Hail in Quito","url":null,"source":null,"published":null},"sentence":"Hail in Quito","confidence":0.9,"salience":1.0}');
INSERT INTO public.appearances VALUES (1715587200000000001, 'Norvik Steel', 1, 0.25, true);
INSERT INTO public.appearances VALUES (1715587200000000001, 'Oslo', 1, 0.25, true);
INSERT INTO public.appearances VALUES (1715587200000000001, 'Ada Quill', 1, 0.25, true);
INSERT INTO public.appearances VALUES (1715587200000000001, 'Lima', 1, 0.25, true);
INSERT INTO public.appearances VALUES (1715590800000000002, 'Norvik Steel', 1, 0.25, false);
INSERT INTO public.appearances VALUES (1715590800000000002, 'Oslo', 1, 0.25, false);
INSERT INTO public.appearances VALUES (1715590800000000002, 'Ada Quill', 1, 0.25, false);
INSERT INTO public.appearances VALUES (1715590800000000002, 'Lima', 1, 0.25, false);
INSERT INTO public.appearances VALUES (1715700000002000003, 'Oslo', 1, 1, true);
INSERT INTO public.appearances VALUES (1715700000002000003, 'unknown:Zorvex', 1, 0, true);
INSERT INTO public.appearances VALUES (1799071650294000006, 'Quito', 1, 1, true);
INSERT INTO public.copy_keys VALUES (29409140676428092, 1715587200000000001);
INSERT INTO public.copy_keys VALUES (82165358185492979, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (147813262324695940, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (154166232165766120, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (186326530400405609, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (190335715179072580, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (217277039757803553, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (232005762750066629, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (312134908318859493, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (463610095796358473, 1715590800000000002);
INSERT INTO public.copy_keys VALUES (419940127224535194, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (675416551099648540, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (987894585807266476, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (1139272315251362335, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (1410843093361641311, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (2187502594878393995, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (3446896239649919852, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (4932949957589893319, 1715700000002000003);
INSERT INTO public.copy_keys VALUES (7565017310006816161, 1715700000002000003);
INSERT INTO public.earlier_versions VALUES ('7', 1715700000002, 0, 7, 'Snow in Oslo', '\x28b52ffd60a7005d0800865339214069dc0678a18ccbf2732d56882fc0cc512235cd1db0701856f4dbaf4cc730801b2e002e00310046abe3d6c0f3aab8a8bd4bf9d5fa1cdf4ffb7904e7f8c65e81c16b281a1b3cdf0bdac7437ed96392eff5b8c65c0acc4547c622ce2faba0acb7973d581892fcc27a0cc8b75bfd2e21f24fb7b7598f677d5e9b1535bcd871fad36e04014efb454c390a1c2aaf0aebb20c37e59838b7eda534861c917f0a2d9075568134ae1d6b1785d659c5c18a20f9a0ee84e703d364504a29a5d401203924797db6f5314c3baadc760bba94e76dd6b563624af28fdb36eb735447222196ad774c4c2a1f0c00813b6806735fea061dbb60693046a0031e09a4c8dccfe666d4166e3850b0b52005');
INSERT INTO public.entities VALUES ('Ada Quill', 'Ada Quill', true, NULL, 'https://en.wikipedia.org/wiki/Ada Quill', '/person /person/politician', 1);
INSERT INTO public.entities VALUES ('Lima', 'Lima', true, NULL, 'https://en.wikipedia.org/wiki/Lima', '/location', 1);
INSERT INTO public.entities VALUES ('Norvik Steel', 'Norvik Steel', true, NULL, 'https://en.wikipedia.org/wiki/Norvik Steel', '/organization /organization/company', 1);
INSERT INTO public.entities VALUES ('Oslo', 'Oslo', true, NULL, 'https://en.wikipedia.org/wiki/Oslo', '/location', 2);
INSERT INTO public.entities VALUES ('unknown:Zorvex', 'Zorvex', false, NULL, NULL, '/location', 1);
INSERT INTO public.entities VALUES ('Quito', 'Quito', true, NULL, 'https://en.wikipedia.org/wiki/Quito', '/location', 1);
INSERT INTO public.forgotten VALUES ('283bb9deef02e6843abfb538efa1eca70801bd8a701c3f98191e123496339247', 1798910953770);
INSERT INTO public.hits VALUES (1799071650294000006, 'Quito', NULL, 'Hail in Quito', 0.9, 1);
INSERT INTO public.mentions VALUES (1715587200000000001, 34, 46, 'Norvik Steel', 'Norvik Steel', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715587200000000001, 155, 159, 'Oslo', 'Oslo', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715587200000000001, 347, 356, 'Ada Quill', 'Ada Quill', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715587200000000001, 514, 518, 'Lima', 'Lima', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715590800000000002, 32, 44, 'Norvik Steel', 'Norvik Steel', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715590800000000002, 153, 157, 'Oslo', 'Oslo', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715590800000000002, 345, 354, 'Ada Quill', 'Ada Quill', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715590800000000002, 512, 516, 'Lima', 'Lima', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715590800000000002, 554, 558, 'Wire', 'Wire', 0.9, 'credit');
INSERT INTO public.mentions VALUES (1715700000002000003, 8, 12, 'Oslo', 'Oslo', 0.9, NULL);
INSERT INTO public.mentions VALUES (1715700000002000003, 33, 39, 'Zorvex', 'unknown:Zorvex', 0.9, NULL);
INSERT INTO public.mentions VALUES (1799071650294000006, 8, 13, 'Quito', 'Quito', 0.9, NULL);
INSERT INTO public.positions VALUES ('a-topic', 0, 5);
INSERT INTO public.stories VALUES (1715587200000000001, 'wire', 1715587200000, 1, true, 1, 1715700000000, 0, 5, 'Steel workers walk out', 'Harbour Wire', 'https://wire.example/steel', 'en', '{"source":"Harbour Wire","url":"https://wire.example/steel","published":"2024-05-13T08:00:00Z"}', 'Steel workers walk out
Workers at Norvik Steel walked out on Monday after talks over pay broke down, the union said. About 4,000 of them left the plant in Oslo before noon, and the furnaces were left to cool for the first time in a decade.
The company said that it had offered a rise of 3 percent, and that it was ready to talk again at any time. Ada Quill, the labour minister, urged both sides to return to the table before the end of the week.
Shares in the company fell sharply in early trading, and buyers in Lima said that they would look elsewhere.', '\x28b52ffd606906a5180056348f23306fdb60fa8e16b64cd6da88bdc95afd58c975e9c2c682740641c5e5fd412a6828a84080007f008700e9dc9774862c65e4651f8c98f636d5737fc9d0199ea4bbb890aff3df3ae81976f970f3c978aeb554243ff28941365a6fcce7fda2e4e6533dc95bb2e37092d34209d9c2333a6e3f213fb3396d7b9e90cff323cfc68edb74da02ba42fe3e3c898f3c1db75246c80e74291df33728d3bfe057a50c5b52a6ad553d98fe3ed019ad04f93a2707c16d623ac7cceb8c0cb76978120d8759caf638b9797693fde4e6c1e819a67f466e1db3799f64630a8c5241fed8af9f84914fd639d711436e33c8c6f4367ff3f55236fd736acb30e34aff78810c2524194f8e0d73b3316486f16cdbe477fe369fad37e6f4167a7c496e1c9e4483db2edc72f375f2d39f1f6143670215ecbe9f621288306d8f5545204c1fee47ad44308ddcdfff58953e56a64cd988f2d6a9ca5088b5d85a8c6039401e00920510095801cab47113db4d2248953ae68f0e76d0b317dc60d892c3c122f4df285307a307b807ca94171879d40ad37d7e54e9477e653a7154698321371247c7e9b8bb6c2e7229276e7e9f46803c4513caebb6f07372703919196badb5d65a0392c7c083293ffdaa244c9f23c3b8aac5fae1425a61fa9ad2d0554da88c07d3f8bcfff1a34a12d0589588761b554decd308040f49e421d95efadb39e4889021010964200259dcb98b0b05928744f250198b29e48f915b54153416535e1eb7669e2faa26d4a1f479ff62f45b0a74874293a39d961c14e88dedc6503b2d351e3b173da6ad0357a8d18d61c80423322293464161d2063042c2542d0f12e8e10839c919881054c1c43bf9663dda0540ac92259a9ad238435d9248986d03b14ac808ca103b5234047ead9243b622abb3562dc297d173b47314cc5c7ad436efac1302d2b26c6b584b1e4d48a6fe20c3cf01be84ed738e41a61e0a12b4644c6ae89d51603fd1c0cb3e4413022fdfae1d37e46b91a821fc945bc350bd93ead3a60f1ac24cfa95d722b1bfa5f5ccf86d86951e289703ceb97403180bafe9e40726b98c9e161070b7515f18260105826a50e945a36950c7aa6a4567b1d41f');
INSERT INTO public.stories VALUES (1715590800000000002, 'copy', 1715590800000, 1, false, 1, 1715700000001, 0, 6, 'Furnaces fall silent', 'Daily Copy', NULL, 'en', '{"source":"Daily Copy","published":"2024-05-13T09:00:00Z"}', 'Furnaces fall silent
Workers at Norvik Steel walked out on Monday after talks over pay broke down, the union said. About 4,000 of them left the plant in Oslo before noon, and the furnaces were left to cool for the first time in a decade.
The company said that it had offered a rise of 3 percent, and that it was ready to talk again at any time. Ada Quill, the labour minister, urged both sides to return to the table before the end of the week.
Shares in the company fell sharply in early trading, and buyers in Lima said that they would look elsewhere.
Wire', '\x28b52ffd60090755190016b59124208fdb20f59fe5e83af430d2df422b8f8c08f60eef2a03b766017c12fe579a4002c07201830081008a00ce902f4f7b9beab9bf64e80f4fd25d64c8d7f96f5d940c7dfec32e2d0c7d3e9e6b2d25c9977c52908dd61bf3793f2919fa54efe22db9e27092d34609f9c23356dc7e42fe6773daf65c219fe74b9e8d2b6e2fe998df212b7d017d217f3342ae40877813ffd8754ce7f6c9c8ce3e282128d3c7e057a553e48e326dadeac1f4d702fd514ccbf93a2717c185623ac7cfeb8c0c177278138d0af325dbe364e8d94df693a107a56798fe19b9754ce87d928d29504a05f963bfb624947cb2ceb9961a725b4136a6b7f99baf97b2e99f535b8619f7f28f1dc85146f2f1e4d830371b437e1ecfb6507ee72ff439bd8d2cee24430f6fa2c16d1d6eb9f93ad9d29f1f61437fd2b93b195de94be3b1c3c162f40f2953072555ce498f696b0b76df5f3149244cdb63559008d387fb5131124c23f7f73f56a58f95295356a2bc75aa321ab1165b8b11ac87c803a0590012c88228d3c6506c379122839c5cef813265074a1e15c3749f2daaf423bf329d545429c38678130d860c5d383ace8abbcbe624bfe4c4d0afa513204fd284f2ba2dfc9c1c0c99cc63adb5d65a02cd43e0c1942dfdaa02983ec7e771558bf5c38d14c3f435a5a1aba2509907d3f8bcffb1455503692c8c44bb8daa2832fadd183a0e550d348da469d6d209018f06f268b69dfe761e3922e448d2441a49c471e72e3208348f48f35099c514f247c939aa081a8b293b8f5b3fcf1d5514ea50fabc7f33fa2d05ba43a3c9d195be3828d01bdb8da360a8418a714a029140440a92a2b4704042c254250f12e8d1203d8a1188104481c42bf14a3d5c139050829354fbb6387b2e2572e93083308299ac7963412abf10a4afe57f57d4f7ea301ba38e1ce791094184a0291b442ab2cab7e581c670c6fd68e43e4c47ce683279ac403dcc1dd98e6eb11e9dc8b2a733ec3ecb07738bdc36200f5ccf462bc16c42cbcc07db8a01a316037a2cf8f4fd8d71cfd4d229341e9d30dd6353fdda70a09cdbe8b64e0b3df91aa8479a15e94357f213ca89741938fd68cd673fe8cdb2e55f70f17b96fa9a30690414b5889f9a16bd216f6ef834985e05');
INSERT INTO public.stories VALUES (1715700000002000003, '7', 1715700000002, 5, true, 2, 1715700000004, 0, 9, 'Rain in Oslo and São Paulo, said Zorvex of the U.S.', 'Market Notes', NULL, 'en', '{"source":"Market Notes"}', 'Rain in Oslo and São Paulo, said Zorvex of the U.S.', '\x28b52ffd607a014d0b00a617482c70a74d07fc7f5c55153a0988169bdcd57fe56f4af09350bbea65204aa43e03efc5bc6abcee6d7ca64fff35043e0039003c008de3fb693fbfc0391e414010244de8d4b4a4a00d5c4b90985d2f6163cf32909a83070889e1951a7b89c49b78d781e75b41fb78c8337b54f2bd1aae358702679681b2de6656c142632f0140c933acc701f976abdf2145fee9f636ebf1accf2b633d0c5eec18fd69b702a9d5718bc0f3bab8a7bd43f9d51a0603462aefb4dfc396230251795d58996db82dc7c5b96dafa5b1e48afc53c742b2ce3e12866bc85a461debec03614d927c8eee84e7997b8e8c3d9c0151144029a594520701ca41c96b63fb88c8b7bea6694795db6e390ee57919ebda711129f9c76d9bb5715488022996ad775c44c98fc60e3f4784211a008b59e2a5da204320f31972960017e37869831126334cb61c349c9017216700d843003340f619303600cd24ac2c0ca06099652c312bf0482045e67e36778e4a48cb531829');
INSERT INTO public.stories VALUES (1799071650294000006, 'alerted', 1799071650294, 6, true, 1, 1799071650294, 0, 1, 'Hail in Quito', NULL, NULL, 'en', 'null', 'Hail in Quito', '\x28b52ffd60a1000d0800d6113521404bdc06381b8bc2ce73ede80e4d8038d66fc29ddffa4ddb2af4dbaf748aa2085c29002a002d002ce2fc6a7d8eefa7fd7c82e2f8d61b1d1c780f6c97c1f3cda07d3ca3ed94ade7993d22f95e8f6bcda5473ea85be179e622661794f5364243009267588f05f976abdfa544fee9f636ebf1accfabb32287173bb2eb1d9549e59df68bd8724c0c95d78595d986db7254ce6d7b2d8d1d871a8e55ece2705c33d6320aad621706eb11d3249000a8010204a1920481e4f5d9d6d734eda872db2de8529ed759d78eca84e41fb76dd6e7a80c444a2c0b0f00823b6708739fea06206be069060ea00315763195282f0e64cc347a43e1f00ea5b6d0e2412e6ac10c');
INSERT INTO public.story_words VALUES (1715587200000000001, ' §aa4b8348b5fbcc §0cfa9c4a94bd9d §9167c246b19456 §8c15e13052df60 §5a81fba2efa032 §8ec3d858eae336 §a0df5699241ef1 §c4b19eb8713c07 §def34966ada3c1 §§harbour §§wire steel workers walk out workers at norvik steel walked out on monday after talks over pay broke down the union said about 4 000 of them left the plant in oslo before noon and the furnaces were left to cool for the first time in a decade the company said that it had offered a rise of 3 percent and that it was ready to talk again at any time ada quill the labour minister urged both sides to return to the table before the end of the week shares in the company fell sharply in early trading and buyers in lima said that they would look elsewhere § norvik steel § oslo § ada quill § lima ', '''000'' ''3'' ''4'' ''a'' ''about'' ''ada'' ''after'' ''again'' ''and'' ''any'' ''at'' ''before'' ''both'' ''broke'' ''buyers'' ''company'' ''cool'' ''decade'' ''down'' ''early'' ''elsewhere'' ''end'' ''fell'' ''first'' ''for'' ''furnaces'' ''had'' ''in'' ''it'' ''labour'' ''left'' ''lima'' ''look'' ''minister'' ''monday'' ''noon'' ''norvik'' ''of'' ''offered'' ''on'' ''oslo'' ''out'' ''over'' ''pay'' ''percent'' ''plant'' ''quill'' ''ready'' ''return'' ''rise'' ''said'' ''shares'' ''sharply'' ''sides'' ''steel'' ''table'' ''talk'' ''talks'' ''that'' ''the'' ''them'' ''they'' ''time'' ''to'' ''trading'' ''union'' ''urged'' ''walk'' ''walked'' ''was'' ''week'' ''were'' ''workers'' ''would'' ''§'' ''§0cfa9c4a94bd9d'' ''§5a81fba2efa032'' ''§8c15e13052df60'' ''§8ec3d858eae336'' ''§9167c246b19456'' ''§a0df5699241ef1'' ''§aa4b8348b5fbcc'' ''§c4b19eb8713c07'' ''§def34966ada3c1'' ''§§harbour'' ''§§wire''');
INSERT INTO public.story_words VALUES (1715590800000000002, ' §aa4b8348b5fbcc §0cfa9c4a94bd9d §9167c246b19456 §8c15e13052df60 §5a81fba2efa032 §8ec3d858eae336 §a0df5699241ef1 §c4b19eb8713c07 §def34966ada3c1 §§daily §§copy furnaces fall silent workers at norvik steel walked out on monday after talks over pay broke down the union said about 4 000 of them left the plant in oslo before noon and the furnaces were left to cool for the first time in a decade the company said that it had offered a rise of 3 percent and that it was ready to talk again at any time ada quill the labour minister urged both sides to return to the table before the end of the week shares in the company fell sharply in early trading and buyers in lima said that they would look elsewhere wire § norvik steel § oslo § ada quill § lima ', '''000'' ''3'' ''4'' ''a'' ''about'' ''ada'' ''after'' ''again'' ''and'' ''any'' ''at'' ''before'' ''both'' ''broke'' ''buyers'' ''company'' ''cool'' ''decade'' ''down'' ''early'' ''elsewhere'' ''end'' ''fall'' ''fell'' ''first'' ''for'' ''furnaces'' ''had'' ''in'' ''it'' ''labour'' ''left'' ''lima'' ''look'' ''minister'' ''monday'' ''noon'' ''norvik'' ''of'' ''offered'' ''on'' ''oslo'' ''out'' ''over'' ''pay'' ''percent'' ''plant'' ''quill'' ''ready'' ''return'' ''rise'' ''said'' ''shares'' ''sharply'' ''sides'' ''silent'' ''steel'' ''table'' ''talk'' ''talks'' ''that'' ''the'' ''them'' ''they'' ''time'' ''to'' ''trading'' ''union'' ''urged'' ''walked'' ''was'' ''week'' ''were'' ''wire'' ''workers'' ''would'' ''§'' ''§0cfa9c4a94bd9d'' ''§5a81fba2efa032'' ''§8c15e13052df60'' ''§8ec3d858eae336'' ''§9167c246b19456'' ''§a0df5699241ef1'' ''§aa4b8348b5fbcc'' ''§c4b19eb8713c07'' ''§def34966ada3c1'' ''§§copy'' ''§§daily''');
INSERT INTO public.story_words VALUES (1715700000002000003, ' §0cfa9c4a94bd9d §b6502da67b7296 §def34966ada3c1 §64b008d721985f §§market §§notes rain in oslo and sao paulo said zorvex of the us § oslo ', '''and'' ''in'' ''of'' ''oslo'' ''paulo'' ''rain'' ''said'' ''sao'' ''the'' ''us'' ''zorvex'' ''§'' ''§0cfa9c4a94bd9d'' ''§64b008d721985f'' ''§b6502da67b7296'' ''§def34966ada3c1'' ''§§market'' ''§§notes''');
INSERT INTO public.story_words VALUES (1799071650294000006, ' §73a5022aeeecb4 §def34966ada3c1 hail in quito § quito ', '''hail'' ''in'' ''quito'' ''§'' ''§73a5022aeeecb4'' ''§def34966ada3c1''');
INSERT INTO public.vinculum_archive VALUES (2, 5, 6, 3);
INSERT INTO public.vinculum_identity VALUES ('48ac90d7836b1a9c4c3b058feba1a21e');
INSERT INTO public.watchlist VALUES ('Quito', 'Quito', 0, 0, '{}', 1799071650204);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.appearances
    ADD CONSTRAINT appearances_pkey PRIMARY KEY (story, entity_id);
ALTER TABLE ONLY public.copy_keys
    ADD CONSTRAINT copy_keys_pkey PRIMARY KEY (digest);
ALTER TABLE ONLY public.deliveries
    ADD CONSTRAINT deliveries_pkey PRIMARY KEY (alert, receiver);
ALTER TABLE ONLY public.entities
    ADD CONSTRAINT entities_pkey PRIMARY KEY (entity_id);
ALTER TABLE ONLY public.forgotten
    ADD CONSTRAINT forgotten_pkey PRIMARY KEY (id_digest);
ALTER TABLE ONLY public.hits
    ADD CONSTRAINT hits_pkey PRIMARY KEY (story, entity_id);
ALTER TABLE ONLY public.mentions
    ADD CONSTRAINT mentions_pkey PRIMARY KEY (story, start_offset);
ALTER TABLE ONLY public.positions
    ADD CONSTRAINT positions_pkey PRIMARY KEY (topic_id, topic_partition);
ALTER TABLE ONLY public.receivers
    ADD CONSTRAINT receivers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.stories
    ADD CONSTRAINT stories_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.story_words
    ADD CONSTRAINT story_words_pkey PRIMARY KEY (story);
ALTER TABLE ONLY public.watchlist
    ADD CONSTRAINT watchlist_pkey PRIMARY KEY (entity_id);
CREATE INDEX alerts_by_group ON public.alerts USING btree (copy_group);
CREATE UNIQUE INDEX alerts_by_id ON public.alerts USING btree (id);
CREATE INDEX alerts_by_story ON public.alerts USING hash (story_id);
CREATE INDEX appearances_by_entity ON public.appearances USING btree (entity_id, counted, story);
CREATE INDEX deliveries_by_state ON public.deliveries USING btree (state, receiver, alert);
CREATE INDEX earlier_versions_by_id ON public.earlier_versions USING hash (id);
CREATE INDEX hits_by_entity ON public.hits USING btree (entity_id, story);
CREATE INDEX stories_by_group ON public.stories USING btree (copy_group, number);
CREATE INDEX stories_by_id ON public.stories USING hash (id);
CREATE INDEX stories_counted ON public.stories USING btree (number, counted);
CREATE INDEX story_words_by_term ON public.story_words USING gin (terms);
