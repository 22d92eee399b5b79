# A stand-in for the supplier's script. Change the code to try each case.
echo "The delivery is corrupt"
exit 99
