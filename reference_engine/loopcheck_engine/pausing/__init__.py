"""Everything that pauses and resumes. The methods of these classes are the seams that faults override."""
