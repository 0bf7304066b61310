from describe_batch.cli import main

main(prog_name="describe-batch")
