# make test-slurm: --sacct against a real Slurm, in namespaces of its own. It needs root.
.PHONY: test-slurm
test-slurm:
	@sh scripts/setup.sh build slurm
	@+$(REMAKE) all
	@bash tests/slurm/run.sh $(BUILD)
