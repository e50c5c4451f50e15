from forking import project as project
