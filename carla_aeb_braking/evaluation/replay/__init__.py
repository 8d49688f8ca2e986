"""Recording a run with its AEB's topics, and running a policy open loop over a bag."""
