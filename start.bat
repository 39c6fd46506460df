@echo off
rem Installs Sayso if needed, then runs `sayso` with the same arguments.
setlocal
set /p wanted=<"%~dp0.python-version"
set "launcher=py -%wanted%"
where py >nul 2>nul || set "launcher=python"
%launcher% -I "%~dp0bootstrap.py" || (pause & exit /b 1)
"%~dp0.venv\Scripts\python.exe" -P -m agent %*
