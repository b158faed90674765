from tests.support.postgres import PASSWORD


def test_commands_find_a_shared_collection_and_never_make_one(new_job, new_site, database):
    site = new_site("User-agent: *\nCrawl-delay: 0.05").fan(2)
    worker, reader = new_job("worker"), new_job("reader")
    worker.settings["POLITE_DATABASE"] = reader.settings["POLITE_DATABASE"] = database
    assert "holds no collection" in reader.refused("report")
    worker.crawl(seeds=site.url(), files="pdf")
    assert "no collection typo. Set POLITE_COLLECTION to one of: site\n" in reader.refused(
        "export", POLITE_COLLECTION="typo"
    )
    assert reader.ask("why", site.url("/2"))["path"] == [site.url(), site.url("/2")]
    assert not reader.folder.exists()

    report = reader.succeed("report", "--json").stdout
    assert '"requests": 4' in report
    reader.succeed("export")
    assert (reader.log, reader.lines()) == (worker.log, worker.lines())
    html = (reader.folder / "report.html").read_text("utf-8")
    assert "Crawl-delay: 0.05" in html
    assert PASSWORD not in html + report

    worker.crawl(seeds=site.url(), POLITE_COLLECTION="second", POLITE_DIR="second")
    assert "one of: second, site" in reader.refused("report")
    assert "wrong-password" not in reader.refused(
        "report", POLITE_DATABASE=database.replace(PASSWORD, "wrong-password")
    )


def test_robots_shares_the_databases_clocks_but_not_its_collections(job, new_site, database):
    site = new_site("User-agent: *\nCrawl-delay: 3600")
    job.settings["POLITE_DATABASE"] = database
    assert job.ask("robots", site.url())["delay"] == 3600
    assert "long_wait" in job.refused("robots", site.url(), POLITE_STATE_DIR="another-machine")
    assert "holds no collection" in job.refused("report")
