# Writes collation.json: Rscript tests/r/collation.R
icuSetCollate(locale = "en_US")
levels <- c("b", "A", "a", "B", "Zebra", "\u00e9clair", "eclair", "Eclair", "\u00c9clair", "edge", "10", "2", "4",
            "_x", "a b", "ab", "a-b", "a.b", "a_b", "<5", ">5", "5+", "(none)", "$5", "\u00d8st", "Oslo", "Ozon",
            "Stra\u00dfe", "Strand", "Strauch", "\u00c6r\u00f8", "Adam", "Afar", "\u0141\u00f3d\u017a", "Lyon", "aB", "Ab")
jsonlite::write_json(sort(levels), "tests/r/collation.json")
