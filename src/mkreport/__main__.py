from mkreport.cli import run

run()
