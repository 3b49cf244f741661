"""From a file or a DataFrame to paths. `recording.read_paths` goes through the stages in turn.

1. The table: `sources` opens a file, `layout` finds its header, and `table` makes a DataFrame.
2. The shape: `roles` says what each column is for, and `doubts` asks about the others.
3. The observations: `observations` lists subject, time and state, whatever the shape. `labels` or
   `measurements` gives the states their meaning, and `clock` and `dates` the times.

Then `timeline` puts the observations in order, `grid` in equal steps, and `paths` cuts them apart.
Every row keeps its file and line in its index, so that a message can say where a fault lies.
"""
