def items(job):
    return job.lines("../items.jsonl")
