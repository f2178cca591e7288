def get_var(name, prompt, variables):
    return {"output": f" {name} about {variables['name']} "}
