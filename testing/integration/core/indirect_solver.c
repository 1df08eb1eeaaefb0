/* A program that reaches StarPU only through another library. */
int solver_main(int argc, char **argv);

int main(int argc, char **argv)
{
    return solver_main(argc, argv);
}
