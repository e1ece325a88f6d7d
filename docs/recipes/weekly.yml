# Copy to .github/workflows/, in a private repository: a report describes your data.
# Set the variable MKREPORT_SOURCE to the address that pip installs mkreport from, and the secrets
# to your mail server's. A runner starts empty, so the history is committed back.
# To accept a change, run with --accept in a checkout, and commit reports/history.
name: Weekly report
on:
  schedule:
    - cron: "0 6 * * 1"
  workflow_dispatch:
permissions:
  contents: write
concurrency: weekly-report
jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: |
          sudo apt-get update
          sudo apt-get install -y libpango-1.0-0 libpangoft2-1.0-0
          pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.MKREPORT_SOURCE }}
      - run: sh weekly.sh
        env:
          MAIL_FROM: reports@example.com
          MAIL_TO: team@example.com
          SMTP_HOST: ${{ secrets.SMTP_HOST }}
          SMTP_USER: ${{ secrets.SMTP_USER }}
          SMTP_PASSWORD: ${{ secrets.SMTP_PASSWORD }}
      - name: Keep the history, even after a failed gate
        if: ${{ !cancelled() }}
        run: |
          git add --force --all reports/history
          git diff --cached --quiet && exit 0
          git -c user.name=reports -c user.email=reports@example.com commit -m "Keep this week's results"
          git push
