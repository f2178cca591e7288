def get_assert(output, context):
    return {"pass": True, "score": len(output) / 10, "reason": context["vars"]["word"]}
